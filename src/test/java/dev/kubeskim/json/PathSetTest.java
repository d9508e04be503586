package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class PathSetTest extends Documents {
  @Property(seed = "1", tries = 5000)
  void keepsWhatATreeWould(
      @ForAll("objects") JsonNode tree, @ForAll("paths") List<FieldPath> paths) {
    JsonNode expected = Trees.keep(tree, paths.stream().map(FieldPath::steps).toList());

    assertThat(PathSet.of(paths).keep(bytes(tree))).asString(UTF_8).isEqualTo(expected.toString());
  }

  @Property(seed = "2", tries = 3000)
  void dropsWhatATreeWould(
      @ForAll("objects") JsonNode tree, @ForAll("pathsWithoutPicks") List<FieldPath> paths) {
    assertThat(PathSet.of(paths).drop(bytes(tree)))
        .asString(UTF_8)
        .isEqualTo(Trees.drop(tree, paths).toString());
  }

  @Example
  void elementsKeepTheirPositionsUnlessTheyArePicked() {
    String object = "{'a':[{'x':1},{'b':2,'x':3},4]}";

    assertKeeps("a.b", object, "{'a':[{},{'b':2},null]}");
    assertKeeps("a[x=3].b", object, "{'a':[{'b':2}]}");
    assertKeeps("a.c", object, "{}");
  }

  @Example
  void depthCostsNoStack() {
    String arrays = "[".repeat(100_000) + "%s" + "]".repeat(100_000);
    String objects = "{'o':".repeat(100_000) + "1" + "}".repeat(100_000);

    assertKeeps(
        "a.b,o",
        "{'a':%s,'o':%s,'p':%s}".formatted(arrays.formatted("{'b':1,'c':2}"), objects, objects),
        "{'a':%s,'o':%s}".formatted(arrays.formatted("{'b':1}"), objects));
  }

  private static void assertKeeps(String paths, String object, String expected) {
    byte[] json = object.replace('\'', '"').getBytes(UTF_8);
    assertThat(PathSet.of(FieldPath.parseList(paths)).keep(json))
        .asString(UTF_8)
        .isEqualTo(expected.replace('\'', '"'));
  }
}
