package dev.kubeskim.server;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;

/**
 * Paces the ends of open requests, so that their clients do not all reconnect at once.
 *
 * @param pause blocks for about this many nanoseconds
 */
record Drain(Ticker clock, LongConsumer pause) {
  /** One reconnect a second troubles nobody, so a few requests do not take the whole time. */
  private static final long LONGEST_PAUSE = Duration.ofSeconds(1).toNanos();

  /**
   * Returns once all have been ended. Each pause is worked out from what is left, so the pace stays
   * even when clients leave by themselves, and a stall is not made up for in one burst.
   *
   * <p>The pause comes first, so that even a lone watch has lasted a second. client-go lists again
   * after a shorter one that had no event.
   *
   * @param endOne ends one request, if there is any, and says how many are left
   */
  void spread(Duration time, int open, IntSupplier endOne) {
    long deadline = clock.read() + time.toNanos();
    for (int left = open; left > 0; left = endOne.getAsInt()) {
      long share = (deadline - clock.read()) / left;
      if (share > 0) {
        pause.accept(Math.min(share, LONGEST_PAUSE));
      }
    }
  }
}
