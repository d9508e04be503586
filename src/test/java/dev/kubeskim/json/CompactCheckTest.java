package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactCheckTest {
  private static final String USUAL =
      """
      {"a":[],"b":{},"c":[{"d":[1,-0,20.50,[true]],"":null},false],\
      "text":"a longer one, with \\"quotes\\",\\n{[ and a \\\\","e":{"f":"~"}}""";

  @Test
  void passesWhatAnApiserverUsuallyWrites() {
    assertThat(CompactCheck.passes(USUAL.getBytes(UTF_8))).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{",
        "[1,]",
        "[,1]",
        "{\"a\"}",
        "{\"a\":1]",
        "{}{}",
        "[]]",
        "01",
        "1.",
        "-",
        "tru",
        "\"a\\",
        "{\"a\": 1}",
        "\"\\u003c\"",
        "\"\\/\"",
        "\"é\"",
        "\"a tab\t, past eight bytes\""
      })
  void leavesToTheParserWhatIsWrongOrNotCompact(String json) {
    assertThat(CompactCheck.passes(json.getBytes(UTF_8))).isFalse();
  }

  @Test
  void depthDoesNotConfuseAnObjectWithAnArray() {
    for (int depth = 1; depth < 200; depth++) {
      String json = "{\"a\":" + "[".repeat(depth) + "]".repeat(depth + 1);

      assertThat(CompactCheck.passes(json.getBytes(UTF_8))).isFalse();
    }
  }

  @Test
  void whateverItPassesTheParserWouldLeaveAsItIs() throws IOException {
    Random random = new Random(1);
    byte[] alphabet = "{}[]\":,\\-.0129eEtfnrbu/ \n\0\177é".getBytes(UTF_8);
    int passed = 0;
    for (int i = 0; i < 50_000; i++) {
      byte[] json = USUAL.getBytes(UTF_8);
      for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
        int at = random.nextInt(json.length);
        byte[] added =
            random.nextInt(3) == 0
                ? new byte[0]
                : new byte[] {alphabet[random.nextInt(alphabet.length)]};
        byte[] rest =
            Arrays.copyOfRange(json, Math.min(json.length, at + random.nextInt(3)), json.length);
        json = Json.concat(Arrays.copyOf(json, at), added, rest);
      }
      if (CompactCheck.passes(json)) {
        passed++;
        assertThat(Json.rewrite(json)).as(new String(json, UTF_8)).isEqualTo(json);
      }
    }
    assertThat(passed).isBetween(5000, 25_000);
  }
}
