package dev.kubeskim.meta;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.json.Digest;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResourceAttributesTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6})
  void theKeyTellsALongPartFromEveryOther(int part) {
    String stem = "a".repeat(30_000);

    assertThat(key(part, stem + "x"))
        .isEqualTo(key(part, stem + "x"))
        .isNotEqualTo(key(part, stem + "y"))
        .isNotEqualTo(key((part + 1) % 7, stem + "x"));
  }

  private static Digest key(int part, String text) {
    String[] p = {"", "", "", "", "", "", ""};
    p[part] = text;
    return new ResourceAttributes(p[0], p[1], p[2], p[3], p[4], p[5], p[6]).asKey();
  }
}
