package dev.kubeskim.selector;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A selector that claims to imply another must not match any labels that the other does not. */
class ImplicationTest {
  private static final List<String> TERMS =
      List.of(
          "",
          "a",
          "!a",
          "a=1",
          "a=2",
          "a!=1",
          "a in (1,2)",
          "a notin (1,2)",
          "a>1",
          "a<2",
          "a=",
          "b=1");

  @Test
  void everyClaimHolds() {
    for (String narrow : TERMS) {
      for (String wide : TERMS) {
        if (implies(narrow, wide)) {
          for (String value : new String[] {null, "", "0", "1", "2", "3", "x"}) {
            Labels labels = key -> key.equals("a") ? value : null;
            assertThat(
                    !LabelSelector.parse(narrow).matches(labels)
                        || LabelSelector.parse(wide).matches(labels))
                .as("%s implies %s, with a=%s", narrow, wide, value)
                .isTrue();
          }
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a=1,b=2 | a in (1,2)",
        "a=2 | a!=1,a>1,a",
        "!a | a!=1",
        "a notin (1,2) | a!=1",
        "a>1 | a,a>1"
      })
  void theUsualImplicationsAreFound(String narrow, String wide) {
    assertThat(implies(narrow, wide)).isTrue();
  }

  private static boolean implies(String narrow, String wide) {
    return LabelSelector.parse(narrow).implies(LabelSelector.parse(wide));
  }
}
