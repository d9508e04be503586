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
    return jittered(Math.min(MAX_MILLIS, FIRST_MILLIS << Math.min(failures++, 16)), atLeast);
  }

  /** The wait after a first failure, for one that is not counted. */
  static Duration first(Duration atLeast) {
    return jittered(FIRST_MILLIS, atLeast);
  }

  private static Duration jittered(long ceiling, Duration atLeast) {
    long millis = ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling + 1);
    return Duration.ofMillis(Math.max(millis, atLeast.toMillis()));
  }

  void reset() {
    failures = 0;
  }
}
