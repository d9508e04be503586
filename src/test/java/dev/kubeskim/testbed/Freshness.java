package dev.kubeskim.testbed;

import java.time.Duration;
import java.time.Instant;

/** What an answer says of its own age, and when the request for it was sent. */
public record Freshness(Instant asked, Duration staleness, boolean warned) {
  /** {@code Skim-Staleness} is rounded down to whole seconds. */
  private static final Duration ROUNDING = Duration.ofSeconds(1);

  public static Freshness of(Instant asked, Reply reply) {
    return new Freshness(
        asked,
        Duration.ofSeconds(Long.parseLong(reply.header("Skim-Staleness"))),
        reply.header("Warning") != null);
  }

  /** The answer claims to have every write that was acknowledged before this. */
  public Instant completeUntil() {
    return asked.minus(staleness).minus(ROUNDING);
  }
}
