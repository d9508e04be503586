package dev.kubeskim.testbed;

/** The kinds of request that a reflector makes. */
public enum Call {
  LIST,
  WATCH,
  /** A list with {@code limit=1}. */
  PROBE,
  OTHER
}
