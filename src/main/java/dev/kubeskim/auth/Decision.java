package dev.kubeskim.auth;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.meta.StatusException;

/** Whether a caller may go on, and if not, what to tell it. */
public record Decision(Outcome outcome, String message) {
  static final Decision ALLOWED = new Decision(Outcome.ALLOWED, "");

  /** Throws the refusal, unless it lets the caller go on. */
  @CanIgnoreReturnValue
  public Decision enforce() {
    if (outcome != Outcome.ALLOWED) {
      throw refusal();
    }
    return this;
  }

  StatusException refusal() {
    return switch (outcome) {
      case ALLOWED -> throw new IllegalStateException("the caller is allowed");
      case DENIED -> StatusException.forbidden(message);
      case UNAUTHENTICATED -> new StatusException(401, "Unauthorized", message);
      case THROTTLED -> StatusException.overLimit(message);
      case UNAVAILABLE -> StatusException.notYet(message);
    };
  }

  /** The kinds of decision. Only the first lets a request through. */
  public enum Outcome {
    ALLOWED,
    DENIED,
    UNAUTHENTICATED,
    THROTTLED,
    UNAVAILABLE
  }
}
