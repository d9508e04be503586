package dev.kubeskim.query;

import java.time.Instant;

/** The time within which a result stays true if nothing is written. Only {@code now} limits it. */
public record Lifetime(Instant from, Instant until) {
  static final Lifetime UNLIMITED = new Lifetime(Instant.MIN, Instant.MAX);

  public boolean includes(Instant time) {
    return !time.isBefore(from) && time.isBefore(until);
  }
}
