package dev.kubeskim.cache;

import java.util.Locale;

/** How a cache stands, from best to worst. */
public enum SyncState {
  /** Serving, and recently confirmed by the apiserver. */
  SYNCED,
  /** Serving the last snapshot, which is behind the apiserver or cannot be confirmed. */
  STALE,
  /** Nothing to serve yet, for a reason that should pass. */
  SYNCING,
  /** The apiserver does not serve the resource. */
  ABSENT,
  /** Nothing to serve, until somebody mends the cause. */
  FAILED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
