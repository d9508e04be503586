package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;

/** JSON trees and field paths, drawn from so few keys and values that they often meet. */
abstract class Documents {
  static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private static final List<String> ODD_TEXTS =
      List.of("", "a.b", "\"", "\\", "\\\"", "'", "],{:}[", " \n\t\u001f", "</é>", "😀", "null");

  static byte[] bytes(JsonNode tree) {
    return tree.toString().getBytes(UTF_8);
  }

  @Provide
  Arbitrary<JsonNode> objects() {
    return objectsOf(values(3));
  }

  @Provide
  Arbitrary<FieldPath> path() {
    return pathOf(Combinators.combine(keys(), texts()).as(FieldPath.Pick::new).injectNull(0.7));
  }

  @Provide
  Arbitrary<List<FieldPath>> paths() {
    return path().list().ofMaxSize(5);
  }

  @Provide
  Arbitrary<List<FieldPath>> pathsWithoutPicks() {
    return pathOf(Arbitraries.just(null)).list().ofMaxSize(5);
  }

  private static Arbitrary<FieldPath> pathOf(Arbitrary<FieldPath.Pick> picks) {
    return Combinators.combine(keys(), picks)
        .as(FieldPath.Step::new)
        .list()
        .ofMinSize(1)
        .ofMaxSize(3)
        .map(FieldPath::new);
  }

  private static Arbitrary<JsonNode> values(int depth) {
    if (depth == 0) {
      return scalars();
    }
    Arbitrary<JsonNode> inner = values(depth - 1);
    return Arbitraries.oneOf(
        List.of(
            scalars(),
            objectsOf(inner),
            inner.list().ofMaxSize(4).map(list -> (JsonNode) NODES.arrayNode().addAll(list))));
  }

  private static Arbitrary<JsonNode> objectsOf(Arbitrary<JsonNode> values) {
    return Combinators.combine(texts(), values)
        .as(Tuple::of)
        .list()
        .ofMaxSize(5)
        .map(
            members -> {
              var object = NODES.objectNode();
              members.forEach(member -> object.set(member.get1(), member.get2()));
              return object;
            });
  }

  private static Arbitrary<JsonNode> scalars() {
    return Arbitraries.oneOf(
        List.of(
            texts().map(text -> (JsonNode) NODES.textNode(text)),
            Arbitraries.<JsonNode>of(NODES.nullNode(), NODES.booleanNode(true)),
            Arbitraries.of("1", "-0", "1.50", "1e+21", "1E-400", "9007199254740993")
                .map(digits -> (JsonNode) NODES.rawValueNode(new RawValue(digits)))));
  }

  private static Arbitrary<Key> keys() {
    return texts().map(Key::new);
  }

  private static Arbitrary<String> texts() {
    return Arbitraries.frequencyOf(
        List.of(Tuple.of(5, Arbitraries.of("a", "1", "")), Tuple.of(1, Arbitraries.of(ODD_TEXTS))));
  }
}
