package dev.kubeskim.cache;

import dev.kubeskim.meta.ResourceType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A store at one moment: a snapshot, and the position in the change log that follows it.
 *
 * @param log replaced by another when a relist cannot be logged as a difference
 * @param churn a running total of the bytes that writes have stopped sharing with earlier views
 * @param lastRemoval the latest removal that is known, of which the snapshot shows no trace
 * @param upstream the shape of the kube-skim that the objects came from; null for an apiserver
 */
public record View(
    Store store,
    ResourceType type,
    Snapshot snapshot,
    Coverage coverage,
    long version,
    ChangeLog log,
    long position,
    long churn,
    @Nullable Removal lastRemoval,
    @Nullable UpstreamShape upstream) {

  View with(Snapshot other) {
    return new View(
        store, type, other, coverage, version, log, position, churn, lastRemoval, upstream);
  }

  /** Whether it has every object of the namespace that the selectors match. */
  public boolean hasAllOf(String namespace) {
    return coverage.isComplete(namespace, version);
  }

  /** Whether a client that lists this view can watch on from its version. */
  public boolean isResumable() {
    return positionAfter(version) != ChangeLog.GONE;
  }

  /** The position of the first change above a version that this view has reached, or GONE. */
  public long positionAfter(long reached) {
    return log.positionAfter(reached, position);
  }

  /**
   * Whether a client that holds this version must have it from before a restore of etcd: the lost
   * history reached it, and the present one is not known to have been at it.
   */
  public boolean isOfLostHistory(long held) {
    return held != version && log.isLost(held, position);
  }

  /** About how many bytes of heap this keeps alive beyond a later view of its store, if any. */
  public long bytesNotIn(@Nullable View later) {
    return Math.min(snapshot.heapBytes(), later == null ? Long.MAX_VALUE : later.churn - churn);
  }

  /** The version that all the views have reached. */
  public static long lowestVersion(List<View> views) {
    long lowest = Long.MAX_VALUE;
    for (View view : views) {
      lowest = Math.min(lowest, view.version());
    }
    return lowest;
  }

  /** The version that none of the views has passed. */
  public static long highestVersion(List<View> views) {
    return views.stream().mapToLong(View::version).max().orElseThrow();
  }
}
