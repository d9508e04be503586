package dev.kubeskim;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the heap in proportion to what is live. Every write leaves garbage in the old generation,
 * and Java 25's serial collector would rather grow that to the heap's limit than collect it. With
 * no container limit, that is a quarter of the machine.
 */
final class HeapKeeper implements AutoCloseable {
  private static final long SLACK_BYTES = 4 << 20;

  private final ScheduledExecutorService clock =
      Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "heap keeper"));

  /** Does nothing under any other collector. */
  HeapKeeper() {
    oldGeneration()
        .ifPresent(
            old -> clock.scheduleWithFixedDelay(() -> collectIfDue(old), 5, 1, TimeUnit.SECONDS));
  }

  static Optional<MemoryPoolMXBean> oldGeneration() {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getName().equals("Tenured Gen"))
        .findAny();
  }

  /** Waiting for growth by half keeps the cost of collecting in proportion to the writes. */
  static boolean isDue(MemoryPoolMXBean old) {
    long live = old.getCollectionUsage().getUsed();
    return old.getUsage().getUsed() > live + live / 2 + SLACK_BYTES;
  }

  private static void collectIfDue(MemoryPoolMXBean old) {
    if (isDue(old)) {
      System.gc();
    }
  }

  @Override
  public void close() {
    clock.shutdownNow();
  }
}
