package dev.kubeskim.cache;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;

/** Pauses that double, until ten minutes have passed without one. A success does not reset them. */
final class Pace {
  private static final long LONG_NANOS = Duration.ofMinutes(10).toNanos();

  private final Ticker clock;
  private int pauses;
  private long pausedUntil;

  Pace(Ticker clock) {
    this.clock = clock;
    this.pausedUntil = clock.read();
  }

  /** Begins a pause that is at least this long, and that doubling takes to ten minutes at most. */
  void pause(Duration shortest) {
    long now = clock.read();
    pauses = now - pausedUntil > LONG_NANOS ? 0 : pauses;
    double doubled =
        Math.min((double) LONG_NANOS, Math.scalb((double) shortest.toNanos(), pauses++));
    pausedUntil = now + Math.max(shortest.toNanos(), (long) doubled);
  }

  void endPause() {
    pausedUntil = clock.read();
  }

  boolean isPausing() {
    return pausedUntil - clock.read() > 0;
  }
}
