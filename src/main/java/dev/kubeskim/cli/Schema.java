package dev.kubeskim.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which fields a resource's objects can have. The apiserver prunes from a custom resource whatever
 * its CRD's schema does not allow, and this follows the same rules.
 */
final class Schema {
  private static final String PRESERVES = "x-kubernetes-preserve-unknown-fields";
  private static final Set<String> SCALARS = Set.of("string", "integer", "number", "boolean");
  private static final JsonValue ANYTHING = parse("{'" + PRESERVES + "': true}");

  /** What every object has, whatever its schema says of these fields. */
  private static final JsonValue RESOURCE =
      parse(
          """
          {'apiVersion': $, 'kind': $, 'metadata': {'properties': {
            'name': $, 'generateName': $, 'namespace': $, 'selfLink': $, 'uid': $,
            'resourceVersion': $, 'generation': {'type': 'integer'}, 'creationTimestamp': $,
            'deletionTimestamp': $, 'deletionGracePeriodSeconds': {'type': 'integer'},
            'labels': {'additionalProperties': $}, 'annotations': {'additionalProperties': $},
            'finalizers': {'type': 'array', 'items': $},
            'ownerReferences': {'type': 'array', 'items': {'properties': {
              'apiVersion': $, 'kind': $, 'name': $, 'uid': $,
              'controller': {'type': 'boolean'}, 'blockOwnerDeletion': {'type': 'boolean'}}}},
            'managedFields': {'type': 'array', 'items': {'properties': {
              'manager': $, 'operation': $, 'apiVersion': $, 'time': $, 'fieldsType': $,
              'fieldsV1': {'additionalProperties': true}, 'subresource': $}}}}}}
          """
              .replace("$", "{'type': 'string'}"));

  /** For a type whose CRD is not known: it rules out only what is wrong in the metadata. */
  static final Schema UNKNOWN = new Schema(ANYTHING);

  private final JsonValue root;

  private Schema(JsonValue root) {
    this.root = root;
  }

  /** The schema of one version in a CRD, which may be missing. */
  static Schema of(JsonValue definition, String version) {
    JsonValue spec = definition.get("spec");
    if (spec.get("preserveUnknownFields").isTrue()) {
      return UNKNOWN;
    }
    return spec.get("versions").elements().stream()
        .filter(each -> each.get("name").text().equals(version))
        .map(each -> each.get("schema").get("openAPIV3Schema"))
        .filter(JsonValue::isObject)
        .findFirst()
        .map(Schema::new)
        .orElse(UNKNOWN);
  }

  /** Why no object can have the path or a field that it picks by, or null if one can. */
  @Nullable String rulesOut(FieldPath path) {
    return Stream.concat(path.pickedBy().stream(), Stream.of(path))
        .map(this::follow)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private @Nullable String follow(FieldPath path) {
    JsonValue node = root;
    FieldPath passed = FieldPath.of();
    for (FieldPath.Step step : path.steps()) {
      // A path passes through arrays, and so does the leave to have unknown fields.
      boolean open = node.get(PRESERVES).isTrue();
      while (node.get("type").text().equals("array")) {
        node = node.get("items");
        open |= node.get(PRESERVES).isTrue();
      }
      String key = step.key().name();
      String type = node.get("type").text();
      if (SCALARS.contains(type) || node.get("x-kubernetes-int-or-string").isTrue()) {
        return "%s has no fields: its type is %s"
            .formatted(passed, type.isEmpty() ? "int-or-string" : type);
      }
      boolean isResource =
          passed.steps().isEmpty() || node.get("x-kubernetes-embedded-resource").isTrue();
      JsonValue child =
          isResource && RESOURCE.get(key).exists() ? RESOURCE.get(key) : field(node, key, open);
      if (!child.exists()) {
        return lacks(passed, key, node);
      }
      node = child;
      passed = passed.child(key);
    }
    return null;
  }

  private static JsonValue field(JsonValue object, String key, boolean open) {
    JsonValue named = object.get("properties").get(key);
    JsonValue others = object.get("additionalProperties");
    if (named.exists()) {
      return named;
    }
    if (others.isObject()) {
      return others;
    }
    return open || others.isTrue() ? ANYTHING : JsonValue.MISSING;
  }

  /** It offers the fields that begin most like the key first, since a typo is the usual cause. */
  private static String lacks(FieldPath parent, String key, JsonValue object) {
    List<String> fields = new ArrayList<>();
    object.get("properties").forEachMember((name, unused) -> fields.add(name));
    fields.sort(Comparator.comparingInt(name -> -likeness(name, key)));
    return "%s has no field %s%s"
        .formatted(
            parent.steps().isEmpty() ? "the object" : parent,
            key,
            fields.isEmpty() ? "" : "; it has " + Findings.some(fields));
  }

  private static int likeness(String name, String key) {
    int same = 0;
    while (name.regionMatches(true, same, key, same, 1)) {
      same++;
    }
    return same;
  }

  private static JsonValue parse(String json) {
    return Json.parse(json.replace('\'', '"').getBytes(UTF_8));
  }
}
