package dev.kubeskim.cache;

/** What a store's reflector has learned for certain of the apiserver, most recently. */
public enum Contact {
  /** Nothing yet. One failure proves nothing, since a starting apiserver fails in many ways. */
  UNKNOWN,
  /** The store has been shown to be current. */
  CAUGHT_UP,
  /** Several attempts in a row got no answer, or only errors and throttling. */
  OUT_OF_REACH,
  /** For a whole heartbeat, the apiserver has forbidden us the resource or has not served it. */
  REFUSED
}
