package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class JsonTest extends Documents {
  private static final ObjectWriter VERBOSE =
      new JsonMapper()
          .writerWithDefaultPrettyPrinter()
          .withFeatures(JsonWriteFeature.ESCAPE_NON_ASCII, JsonWriteFeature.ESCAPE_FORWARD_SLASHES);

  @Property(seed = "1", tries = 500)
  void compactingUndoesWhiteSpaceAndNeedlessEscapes(@ForAll("objects") JsonNode tree)
      throws IOException {
    assertThat(compact(VERBOSE.writeValueAsString(tree), 4096)).isEqualTo(tree.toString());
  }

  @Property(seed = "2", tries = 500)
  void compactingIsTheSameWhereverChunksEnd(
      @ForAll("objects") JsonNode tree, @ForAll @IntRange(min = 1, max = 7) int chunk)
      throws IOException {
    assertThat(compact(tree.toString(), chunk)).isEqualTo(tree.toString());
  }

  @Property(seed = "3", tries = 300)
  void aTruncatedDocumentIsRefused(
      @ForAll("objects") JsonNode tree, @ForAll @IntRange(max = 1000) int length) {
    String whole = tree.toString();
    assertThatIOException()
        .isThrownBy(() -> compact(whole.substring(0, 1 + length % (whole.length() - 1)), 4096));
  }

  /** The padding moves the pairs of surrogates across the ends of Jackson's buffers. */
  @Property(seed = "4")
  void longRunsOfEmojiStayAsTheyAre(@ForAll @IntRange(max = 3) int padding) throws IOException {
    String text = "x".repeat(padding) + "😀".repeat(20_000);
    String json = "{\"%s\":\"%s\"}".formatted(text, text);

    assertThat(compact(json, 4096).equals(json)).as("unchanged").isTrue();
  }

  @Example
  void halfASurrogatePairKeepsItsMeaningAndItsNeighbours() throws IOException {
    String json = "{\"a\\ud83db\":[\"\\ud83dx\",\"\\ude00\",\"\\ud83d\",\"\\ud83d\\\"\"]}";

    JsonMapper mapper = new JsonMapper();
    assertThat(mapper.readTree(compact(json, 4096))).isEqualTo(mapper.readTree(json));
  }

  @Example
  void aValueOverTheLimitIsRefused() {
    String element = "\"" + "x".repeat(1 << 20) + "\",";
    assertThatIOException()
        .isThrownBy(() -> compact("{\"a\":[" + element.repeat(17) + "0]}", 4096))
        .withMessageContaining("over " + Json.MAX_VALUE_BYTES);
  }

  private static String compact(String json, int chunk) throws IOException {
    ByteArrayOutputStream compacted = new ByteArrayOutputStream();
    JsonSplitter splitter = new JsonSplitter(compacted::writeBytes);
    byte[] bytes = json.getBytes(UTF_8);
    for (int at = 0; at < bytes.length; at += chunk) {
      splitter.read(Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + chunk)));
    }
    splitter.end();
    return compacted.toString(UTF_8);
  }
}
