package dev.kubeskim.auth;

/** Whether a caller may go on, and if not, what to tell it. */
public record Decision(Outcome outcome, String message) {
  static final Decision ALLOWED = new Decision(Outcome.ALLOWED, "");

  /** The kinds of decision. Only the first lets a request through. */
  public enum Outcome {
    ALLOWED,
    DENIED,
    UNAUTHENTICATED,
    THROTTLED,
    UNAVAILABLE
  }
}
