package dev.kubeskim.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** HeapKeeperIT shows that the old generation is found and collected. */
class HeapKeeperTest {
  @ParameterizedTest
  @CsvSource({"0, 4, false", "0, 5, true", "20, 20, false", "20, 34, false", "20, 35, true"})
  void collectsOnceTheHeapHasGrownByHalfAndFourMebibytes(long live, long used, boolean due) {
    assertThat(HeapKeeper.isDue(used << 20, live << 20)).isEqualTo(due);
  }
}
