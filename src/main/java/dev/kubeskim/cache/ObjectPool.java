package dev.kubeskim.cache;

import dev.kubeskim.memory.MemoryBudget;

/** The memory that the resources without a {@code max-bytes} draw on. */
public final class ObjectPool {
  private final MemoryBudget memory;

  public ObjectPool(MemoryBudget memory) {
    this.memory = memory;
  }

  long size() {
    return memory.objects();
  }
}
