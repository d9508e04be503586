package dev.kubeskim.persist;

import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.kubeskim.cache.Census;
import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Removal;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ResourceType.PrinterColumn;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that a file holds beside its stamp and its objects, and its form as JSON.
 *
 * @param origin see {@link Origin#describe}
 * @param lostUpTo see {@link dev.kubeskim.cache.ChangeLog#lostUpTo}
 * @param unmatched the paths of {@code keep} and {@code drop} that no object has had
 * @param objects how many follow
 * @param upstream see {@link dev.kubeskim.cache.View#upstream}
 */
record Header(
    JsonValue origin,
    ResourceType type,
    @Nullable JsonValue serverVersion,
    @Nullable Removal lastRemoval,
    @Nullable Census census,
    Coverage coverage,
    long lostUpTo,
    List<String> unmatched,
    long objects,
    @Nullable UpstreamShape upstream) {

  byte[] encode() {
    return Json.encode(
        Json.object(
            "origin",
            origin,
            "type",
            encode(type),
            "serverVersion",
            serverVersion,
            "lastRemoval",
            lastRemoval == null ? null : encode(lastRemoval),
            "census",
            census == null ? null : encode(census),
            "namespaces",
            encode(coverage),
            "lostUpTo",
            lostUpTo,
            "unmatched",
            unmatched,
            "objects",
            objects,
            "upstream",
            upstream == null ? null : encode(upstream)));
  }

  private static Map<String, Object> encode(UpstreamShape shape) {
    Map<String, Object> members = shape.asJson();
    members.put("trimmed", shape.trimmed());
    members.put("scope", shape.scope());
    return members;
  }

  private static @Nullable Map<String, Object> encode(Coverage coverage) {
    Set<String> selected = coverage.selected();
    return selected == null
        ? null
        : Json.object(
            "selected", selected.stream().sorted().toList(),
            "joining", new TreeMap<>(coverage.joining()),
            "changedAt", coverage.changedAt());
  }

  private static Map<String, Object> encode(Removal removal) {
    return Json.object(
        "namespace", removal.key().namespace(),
        "name", removal.key().name(),
        "version", removal.version());
  }

  private static Map<String, Object> encode(Census census) {
    return Json.object("version", census.version(), "count", census.count());
  }

  private static Map<String, Object> encode(ResourceType type) {
    return Json.object(
        "group", type.group(),
        "version", type.version(),
        "plural", type.plural(),
        "singular", type.singular(),
        "kind", type.kind(),
        "listKind", type.listKind(),
        "namespaced", type.namespaced(),
        "shortNames", type.shortNames(),
        "categories", type.categories(),
        "columns", type.columns().stream().map(Header::encode).toList());
  }

  private static Map<String, Object> encode(PrinterColumn column) {
    return Json.object(
        "name", column.name(),
        "type", column.type(),
        "format", column.format(),
        "description", column.description(),
        "priority", column.priority(),
        "jsonPath", column.jsonPath());
  }

  static Header decode(byte[] bytes) throws UnusableFileException {
    JsonValue json = Json.parse(bytes);
    if (!json.get("type").isObject() || json.get("objects").number() == null) {
      throw UnusableFileException.damaged();
    }
    JsonValue serverVersion = json.get("serverVersion");
    return new Header(
        json.get("origin"),
        type(json.get("type")),
        serverVersion.exists() ? JsonValue.of(serverVersion.bytes()) : null,
        removal(json.get("lastRemoval")),
        census(json.get("census")),
        coverage(json.get("namespaces")),
        number(json.get("lostUpTo")),
        json.get("unmatched").texts(),
        number(json.get("objects")),
        upstream(json.get("upstream")));
  }

  private static @Nullable UpstreamShape upstream(JsonValue json) {
    return json.exists()
        ? UpstreamShape.of(json.get("trimmed").text(), json.get("scope").text(), json)
        : null;
  }

  private static @Nullable Removal removal(JsonValue json) {
    ObjectKey key = new ObjectKey(json.get("namespace").text(), json.get("name").text());
    return json.exists() ? new Removal(key, number(json.get("version"))) : null;
  }

  private static @Nullable Census census(JsonValue json) {
    return json.exists()
        ? new Census(number(json.get("version")), number(json.get("count")))
        : null;
  }

  private static Coverage coverage(JsonValue json) {
    if (!json.exists()) {
      return Coverage.ALL;
    }
    Map<String, Long> joining = new HashMap<>();
    json.get("joining").forEachMember((namespace, from) -> joining.put(namespace, number(from)));
    // Each resource of a wildcard has a file with the same names, and the pool counts none of them.
    Set<String> selected =
        json.get("selected").texts().stream().map(String::intern).collect(toUnmodifiableSet());
    return new Coverage(selected, Map.copyOf(joining), number(json.get("changedAt")));
  }

  private static ResourceType type(JsonValue json) {
    return new ResourceType(
        json.get("group").text(),
        json.get("version").text(),
        json.get("plural").text(),
        json.get("singular").text(),
        json.get("kind").text(),
        json.get("listKind").text(),
        json.get("namespaced").isTrue(),
        json.get("shortNames").texts(),
        json.get("categories").texts(),
        json.get("columns").elements().stream().map(PrinterColumn::of).toList());
  }

  private static long number(JsonValue json) {
    BigDecimal number = json.number();
    return number == null ? 0 : number.longValueExact();
  }
}
