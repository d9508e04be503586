package dev.kubeskim.testbed;

import java.io.UncheckedIOException;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Waiting that suits tests which share a JVM and a busy machine. */
public final class Eventually {
  /** How long anything may take before it counts as hung. */
  public static final Duration PATIENCE = Duration.ofSeconds(90);

  private Eventually() {}

  /** Awaitility, deaf to exceptions on other tests' threads. */
  public static ConditionFactory await() {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Eventually::pause)
        .atMost(PATIENCE);
  }

  /** Most waits are short. The long ones are for a timer, and asking often only burns CPU. */
  private static Duration pause(int polls, Duration previous) {
    return Duration.ofMillis(Math.min(300, 40 + 20L * polls));
  }

  /** Retries until the assertions hold, through failed connections too. */
  public static void eventually(ThrowingRunnable assertions) {
    await().ignoreExceptionsInstanceOf(UncheckedIOException.class).untilAsserted(assertions);
  }
}
