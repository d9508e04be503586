package dev.kubeskim.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Paths to labels and annotations, below which no object has anything. */
class DottedKeysTest {
  @ParameterizedTest
  @ValueSource(strings = {"labels", "annotations"})
  void theRestOfThePathIsOneKey(String map) {
    assertThat(
            List.of(
                "metadata.%s.a.b.example/c",
                ".metadata.%s.a\\.b.example/c",
                "['metadata']['%s'].a.b.example/c",
                "metadata.%s['a.b.example/c']"))
        .map(path -> FieldPath.parse(path.formatted(map)))
        .containsOnly(FieldPath.of("metadata", map, "a.b.example/c"));
  }

  @Test
  void theKeyEndsWhereThePathDoes() {
    assertThat(FieldPath.parseList("metadata.labels.a.b,spec.a.b"))
        .containsExactly(FieldPath.of("metadata", "labels", "a.b"), FieldPath.of("spec", "a", "b"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"spec.labels.a.b", "metadata.ownerReferences.a.b", "spec.metadata.labels.a.b"})
  void elsewhereADotIsAStep(String path) {
    assertThat(FieldPath.parse(path)).isEqualTo(FieldPath.of(path.split("\\.", -1)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"['a'].b", ".a['b']", ".a.['b']", ".a[*].b", ".a[b=c]"})
  void aPathThatPlainlyGoesBelowIsRefused(String rest) {
    assertThatExceptionOfType(SyntaxException.class)
        .isThrownBy(() -> FieldPath.parse("metadata.labels" + rest))
        .withMessageContaining("below a label");
  }
}
