package dev.kubeskim.cache;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What a store's reflector has reported of its contact with the apiserver. */
public final class SyncTracker {

  private static final SyncStatus FIRST_LIST =
      new SyncStatus(SyncState.SYNCING, "the first list has not finished", null);

  private final Ticker clock;
  private final Duration freshFor;
  private volatile @Nullable SyncStatus failure;
  private volatile long confirmedAt;
  private volatile long activeAt;

  SyncTracker(Ticker clock, Duration freshFor) {
    this.clock = clock;
    this.freshFor = freshFor;
    this.activeAt = clock.read();
  }

  SyncStatus status(boolean hasSnapshot) {
    SyncStatus known = failure;
    if (!hasSnapshot) {
      return known != null ? known : FIRST_LIST;
    }
    Duration staleness = Duration.ofNanos(clock.read() - confirmedAt);
    if (known != null) {
      return new SyncStatus(SyncState.STALE, known.reason(), staleness);
    }
    return staleness.compareTo(freshFor) > 0
        ? new SyncStatus(SyncState.STALE, "the apiserver has not confirmed the cache", staleness)
        : new SyncStatus(SyncState.SYNCED, "", staleness);
  }

  /** The apiserver has shown that the content is current. */
  public void confirm() {
    confirmedAt = clock.read();
    failure = null;
  }

  /** Records why the cache cannot be kept current. Any snapshot goes on being served, as stale. */
  public void fail(SyncState withoutSnapshot, String reason) {
    failure = new SyncStatus(withoutSnapshot, reason, null);
  }

  /** The reflector has sent a request or received bytes, so it is not stuck. */
  public void noteActivity() {
    activeAt = clock.read();
  }

  public Duration idleTime() {
    return Duration.ofNanos(clock.read() - activeAt);
  }
}
