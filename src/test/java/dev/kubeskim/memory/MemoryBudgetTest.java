package dev.kubeskim.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryBudgetTest {
  @ParameterizedTest
  @ValueSource(longs = {32, 64, 128, 4096})
  void theSharesAddUpToNoMoreThanTheHeap(long mebibytes) {
    MemoryBudget budget = new MemoryBudget(mebibytes << 20, 0);

    long caches = budget.objects() + MemoryBudget.changeLog(budget.objects());
    assertThat(MemoryBudget.BASE + caches + budget.clients()).isLessThanOrEqualTo(budget.heap());
  }
}
