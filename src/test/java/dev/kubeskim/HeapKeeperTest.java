package dev.kubeskim;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.MemoryPoolMXBean;
import org.junit.jupiter.api.Test;

/** Tests run under the serial collector, as the launcher does. */
class HeapKeeperTest {
  @Test
  void findsTheOldGenerationAndLeavesItAloneAfterACollection() {
    MemoryPoolMXBean old = HeapKeeper.oldGeneration().orElseThrow();

    System.gc();

    assertThat(HeapKeeper.isDue(old)).isFalse();
  }
}
