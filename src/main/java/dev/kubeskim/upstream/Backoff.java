package dev.kubeskim.upstream;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Jittered waits that double from half a second up to thirty. */
final class Backoff {
  private static final long FIRST_MILLIS = 500;
  private static final long MAX_MILLIS = 30_000;

  private int failures;

  /** Counts a failure, and gives the wait before the next try. */
  Duration next(Duration atLeast) {
    long ceiling = Math.min(MAX_MILLIS, FIRST_MILLIS << Math.min(failures++, 16));
    long jittered = ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling + 1);
    return Duration.ofMillis(Math.max(jittered, atLeast.toMillis()));
  }

  void reset() {
    failures = 0;
  }
}
