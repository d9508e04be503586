package dev.kubeskim.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryBudgetTest {
  @ParameterizedTest
  @ValueSource(longs = {32, 64, 128, 4096})
  void theSharesAddUpToNoMoreThanTheHeap(long mebibytes) {
    MemoryBudget budget = new MemoryBudget(mebibytes << 20, 0);

    long caches = budget.pool() + budget.relists() + budget.changeLogs();
    assertThat(MemoryBudget.BASE + caches + budget.clients()).isLessThanOrEqualTo(budget.heap());
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 14 << 20, 15 << 20, 52_123_456, 1L << 33})
  void theLimitForSomeObjectsGivesAPoolThatTheyFillToFourFifthsAtMost(long bytes) {
    long limit = MemoryBudget.limitMibFor(MemoryBudget.heapMibFor(bytes));

    long launchersHeap = (limit - 144) * 19 / 20;
    long survivorSpace = 640 << 10;
    long pool = new MemoryBudget((launchersHeap << 20) - survivorSpace, 0).pool();
    assertThat(pool * 4 / 5).isBetween(bytes, Math.max(15 << 20, bytes + (1 << 20)));
  }
}
