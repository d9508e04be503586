package dev.kubeskim.jsonpath;

/** A step does not fit the object, such as an index past a list's end. The cell is then empty. */
final class Failure extends RuntimeException {
  private final boolean holdsValues;

  Failure(Values inHand) {
    super(null, null, false, false);
    this.holdsValues = !inHand.isEmpty();
  }

  /** Whether the step had values in hand when it failed. {@link Step.Exists} counts those. */
  boolean holdsValues() {
    return holdsValues;
  }
}
