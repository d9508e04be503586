package dev.kubeskim.json;

import static dev.kubeskim.json.Documents.NODES;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.json.FieldPath.Step;
import java.util.List;
import java.util.stream.Stream;

/** What field paths mean, written the slow and obvious way on Jackson's trees. */
final class Trees {
  private Trees() {}

  static Stream<JsonNode> find(JsonNode node, List<Step> path) {
    if (path.isEmpty()) {
      return Stream.of(node);
    }
    Step step = path.get(0);
    return flattened(node)
        .map(parent -> parent.path(step.key().name()))
        .flatMap(child -> step.pick() == null ? Stream.of(child) : flattened(child))
        .filter(child -> chooses(step, child))
        .flatMap(child -> find(child, rest(path)));
  }

  static JsonNode drop(JsonNode object, List<FieldPath> paths) {
    JsonNode copy = object.deepCopy();
    for (FieldPath path : paths) {
      int last = path.steps().size() - 1;
      for (JsonNode parent :
          find(copy, path.steps().subList(0, last)).flatMap(Trees::flattened).toList()) {
        if (parent instanceof ObjectNode members) {
          members.remove(path.steps().get(last).key().name());
        }
      }
    }
    return copy;
  }

  static JsonNode keep(JsonNode object, List<List<Step>> paths) {
    ObjectNode kept = NODES.objectNode();
    object.forEachEntry(
        (key, value) -> {
          List<List<Step>> through =
              paths.stream().filter(path -> path.get(0).key().name().equals(key)).toList();
          if (through.stream()
              .flatMap(path -> find(object, path))
              .anyMatch(found -> !found.isMissingNode())) {
            kept.set(key, keepUnder(value, through));
          }
        });
    return kept;
  }

  /** What the paths, whose first key led here, leave of a value; missing if none picks it. */
  private static JsonNode keepUnder(JsonNode value, List<List<Step>> paths) {
    if (value.isArray()) {
      ArrayNode kept = NODES.arrayNode();
      value
          .valueStream()
          .map(element -> keepUnder(element, paths))
          .filter(element -> !element.isMissingNode())
          .forEach(kept::add);
      return kept;
    }
    List<List<Step>> rests =
        paths.stream().filter(path -> chooses(path.get(0), value)).map(Trees::rest).toList();
    if (rests.isEmpty()) {
      return NODES.missingNode();
    }
    if (rests.contains(List.of())) {
      return value;
    }
    return value.isObject() ? keep(value, rests) : NODES.nullNode();
  }

  private static boolean chooses(Step step, JsonNode element) {
    return step.pick() == null
        || (element.isObject()
            && text(element.path(step.pick().field().name())).equals(step.pick().value()));
  }

  static String text(JsonNode value) {
    if (value.isNull() || value.isMissingNode()) {
      return "";
    }
    return value.isTextual() ? value.textValue() : value.toString();
  }

  static Stream<JsonNode> flattened(JsonNode node) {
    return node.isArray() ? node.valueStream().flatMap(Trees::flattened) : Stream.of(node);
  }

  private static List<Step> rest(List<Step> path) {
    return path.subList(1, path.size());
  }
}
