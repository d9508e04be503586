package dev.kubeskim.memory;

import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;

/**
 * Keeps the heap in proportion to what is live. Every write leaves garbage in the old generation,
 * and Java 25's serial collector would rather grow that to the heap's limit than collect it. With
 * no container limit, that is a quarter of the machine.
 */
@Singleton
final class HeapKeeper {
  private static final long SLACK_BYTES = 4 << 20;

  /** Does nothing under any other collector. A collection stops all threads, whichever calls it. */
  void start(@Observes StartupEvent event, Vertx vertx) {
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      if (pool.getName().equals("Tenured Gen")) {
        vertx.setPeriodic(5000, 1000, id -> collectIfDue(pool));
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
}
