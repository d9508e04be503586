package dev.kubeskim.auth;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;

/** What came of one review. */
sealed interface Verdict<T> {
  default boolean isRefusedAs(Decision.Outcome outcome) {
    return this instanceof Refused<T> refused && refused.decision().outcome() == outcome;
  }

  /** What was granted, or else it throws the refusal. */
  @CanIgnoreReturnValue
  T orThrow();

  /**
   * The review passed.
   *
   * @param lifetime how long the grant can hold at the most, whatever the cache would allow
   */
  record Granted<T>(T value, Duration lifetime) implements Verdict<T> {
    @Override
    public T orThrow() {
      return value;
    }
  }

  /** The review failed, or could not be made. */
  record Refused<T>(Decision decision) implements Verdict<T> {
    Refused(Decision.Outcome outcome, String message) {
      this(new Decision(outcome, message));
    }

    @Override
    public T orThrow() {
      throw decision.refusal();
    }
  }
}
