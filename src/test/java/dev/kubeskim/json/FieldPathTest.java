package dev.kubeskim.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import net.jqwik.api.Assume;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class FieldPathTest extends Documents {
  @Property(seed = "1", tries = 3000)
  void findsWhatATreeWould(@ForAll("objects") JsonNode tree, @ForAll("path") FieldPath path) {
    // Jackson prints a missing node as the empty string.
    assertThat(path.find(JsonValue.of(bytes(tree))).values())
        .map(value -> value.exists() ? value.toString() : "")
        .isEqualTo(Trees.find(tree, path.steps()).map(JsonNode::toString).toList());
  }

  @Property(seed = "2", tries = 3000)
  void showsSelectorsTheScalarsThatATreeWould(
      @ForAll("objects") JsonNode tree, @ForAll("path") FieldPath path) {
    List<JsonNode> found = Trees.find(tree, path.steps()).flatMap(Trees::flattened).toList();
    List<String> expected =
        found.isEmpty()
            ? List.of("")
            : found.stream().filter(value -> !value.isObject()).map(Trees::text).toList();

    assertThat(path.scalars(JsonValue.of(bytes(tree)))).map(JsonValue::text).isEqualTo(expected);
  }

  @Property(seed = "3")
  void parsesWhatItPrints(@ForAll("path") FieldPath path) {
    Assume.that(path.pickedBy().stream().noneMatch(picked -> picked.toString().endsWith("['']")));

    assertThat(FieldPath.parse(path.toString())).isEqualTo(path);
  }

  @Example
  void hasSeveralSpellings() {
    assertThat(List.of("a['b.c'].d", ".a[\"b.c\"].d", "a.b\\.c.d", " a[*].['b.c'][*].d "))
        .map(FieldPath::parse)
        .containsOnly(FieldPath.of("a", "b.c", "d"));
  }

  @Example
  void refusesWhatIsMalformedOrTooLong() {
    List<String> wrong =
        List.of(
            "",
            ".",
            "a.",
            "a..b",
            "a,",
            "a b",
            "a[0]",
            "a['b",
            "a['b'",
            "a[b=c",
            "[b=c]",
            "a[b=c][d=e]",
            "a.*",
            "a" + ".a".repeat(PathReader.MAX_STEPS),
            "a" + ",a".repeat(PathReader.MAX_PATHS));
    for (String text : wrong) {
      assertThatExceptionOfType(SyntaxException.class)
          .as(text)
          .isThrownBy(() -> FieldPath.parseList(text));
    }
  }
}
