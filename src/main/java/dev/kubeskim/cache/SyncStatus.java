package dev.kubeskim.cache;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cache's state, with its reason. {@link SyncState#SYNCED} has at most a remark.
 *
 * @param staleness the time since the apiserver confirmed the snapshot; null without one
 */
public record SyncStatus(SyncState state, String reason, @Nullable Duration staleness) {
  /** The worst state and the highest staleness among some stores. */
  public static SyncStatus of(List<Store> stores) {
    SyncStatus worst = stores.get(0).status();
    for (int i = 1; i < stores.size(); i++) {
      worst = worst.and(stores.get(i).status());
    }
    return worst;
  }

  /** The worse state and the higher staleness. */
  public SyncStatus and(SyncStatus other) {
    int order = other.state.compareTo(state);
    SyncStatus worse = order > 0 || (order == 0 && reason.isEmpty()) ? other : this;
    Duration a = staleness;
    Duration b = other.staleness;
    Duration staler = a == null || b == null ? null : a.compareTo(b) > 0 ? a : b;
    return new SyncStatus(worse.state, worse.reason, staler);
  }

  @Override
  public String toString() {
    return reason.isEmpty() ? state.toString() : state + ": " + reason;
  }
}
