package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.StringJoiner;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class IndenterTest extends Documents {
  @Property(seed = "1", tries = 500)
  void indentsAsATreeWouldWhereverPiecesEnd(
      @ForAll("objects") JsonNode tree, @ForAll @IntRange(min = 1, max = 9) int piece)
      throws IOException {
    assertThat(indent(bytes(tree), piece)).isEqualTo(printed(tree, "\n"));
  }

  @Example
  void depthDoesNotMakeTheOutputQuadratic() throws IOException {
    String json = "[".repeat(5000) + "]".repeat(5000);

    String indented = indent(json.getBytes(UTF_8), 1);

    assertThat(indented.length()).isLessThan(100 * json.length());
    assertThat(indented.replaceAll("\\s", "")).isEqualTo(json);
  }

  private static String indent(byte[] json, int piece) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (Indenter indenter = new Indenter(out)) {
      for (int at = 0; at < json.length; at += piece) {
        indenter.write(json, at, Math.min(piece, json.length - at));
      }
    }
    return out.toString(UTF_8);
  }

  private static String printed(JsonNode node, String newLine) {
    if (node.isEmpty()) {
      return node.toString();
    }
    String inner = newLine + "  ";
    StringJoiner lines = new StringJoiner("," + inner, inner, newLine);
    if (node.isArray()) {
      node.forEach(element -> lines.add(printed(element, inner)));
      return "[" + lines + "]";
    }
    node.forEachEntry(
        (key, value) -> lines.add(NODES.textNode(key) + ": " + printed(value, inner)));
    return "{" + lines + "}";
  }
}
