package dev.kubeskim.memory;

import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the heap in proportion to what is live. Every write leaves garbage in the old generation,
 * and Java 25's serial collector would rather grow that to the heap's limit than collect it. With
 * no container limit, that is a quarter of the machine.
 */
@Singleton
final class HeapKeeper {
  private static final long SLACK_BYTES = 4 << 20;

  private final ScheduledExecutorService clock =
      Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "heap keeper"));

  /** Does nothing under any other collector. */
  void start(@Observes StartupEvent event) {
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      if (pool.getName().equals("Tenured Gen")) {
        clock.scheduleWithFixedDelay(() -> collectIfDue(pool), 5, 1, TimeUnit.SECONDS);
      }
    }
  }

  private static void collectIfDue(MemoryPoolMXBean old) {
    if (isDue(old.getUsage().getUsed(), old.getCollectionUsage().getUsed())) {
      System.gc();
    }
  }

  /** Waiting for growth by half keeps the cost of collecting in proportion to the writes. */
  static boolean isDue(long used, long usedAfterLastCollection) {
    return used > usedAfterLastCollection * 3 / 2 + SLACK_BYTES;
  }

  void stop(@Observes ShutdownEvent event) {
    clock.shutdownNow();
  }
}
