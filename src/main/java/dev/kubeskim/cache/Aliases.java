package dev.kubeskim.cache;

import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;

/**
 * Versions that a store's change log does not cover, but at which another replica held the same
 * objects as the store did at a later one. Replicas list a quiet resource at different versions,
 * and without these a client that has listed on one could not watch on another.
 */
public final class Aliases {
  private static final int MOST = 32;

  /** {@code log} is the id of the change log in which the values can be looked up. */
  private record Table(Object log, Map<Long, Long> ownVersions) {}

  private volatile Table table = new Table(this, Map.of());

  /** Takes the checkpoints of replicas that have the view's shape. It is for one thread. */
  public void learn(View view, Collection<Checkpoint> others) {
    Checkpoint own = Checkpoint.of(view);
    TreeMap<Long, Long> next = new TreeMap<>(ownVersionsIn(view));
    for (Checkpoint other : others) {
      if (own != null
          && other.checksum() == own.checksum()
          && other.version() < own.version()
          && view.positionAfter(other.version()) == ChangeLog.GONE) {
        next.put(other.version(), own.version());
      }
    }
    while (next.size() > MOST) {
      next.pollFirstEntry();
    }
    table = new Table(view.log().id(), Map.copyOf(next));
  }

  /** As {@link View#positionAfter}, but also for an alias. */
  public long positionAfter(View view, long version) {
    long own = ownVersionsIn(view).getOrDefault(version, version);
    return own <= view.version() ? view.positionAfter(own) : ChangeLog.GONE;
  }

  private Map<Long, Long> ownVersionsIn(View view) {
    Table now = table;
    return now.log().equals(view.log().id()) ? now.ownVersions() : Map.of();
  }
}
