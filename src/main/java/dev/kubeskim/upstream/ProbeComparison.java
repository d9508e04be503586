package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.NOW;

import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Looks for a write that a store lacks, given a probe whose version the store has not reached. It
 * compares the count, the first object, and one more object that moves on each time that it agrees.
 */
final class ProbeComparison {
  private final ListerWatcher source;
  private final StoreWriter sink;
  private final boolean hasSelectors;

  private @Nullable ObjectKey sampled;

  // How many objects the collection had at a version, whether or not they match the selectors.
  private long countedAt = -1;
  private @Nullable Long count;

  ProbeComparison(ListerWatcher source, StoreWriter sink) {
    this.source = source;
    this.sink = sink;
    this.hasSelectors = sink.spec().hasSelectors();
  }

  /** The version of a write that the store lacks, or a later one. Empty if none shows. */
  OptionalLong findMissed(Sample probe) throws UpstreamException {
    View view = sink.view();
    if (probe.count() != null && !probe.count().equals(expectedCount(view, probe))) {
      return OptionalLong.of(probe.version());
    }
    if (probe.item().exists()) {
      StoredObject first = sink.trim(view.type(), probe.item().bytes());
      StoredObject held = view.snapshot().get(first.namespace(), first.name());
      if (held == null ? !hasSelectors : held.version() < first.version()) {
        return OptionalLong.of(first.version());
      }
    }
    StoredObject held = view.snapshot().after(sampled);
    if (held == null || (view.snapshot().size() == 1 && !hasSelectors)) {
      return OptionalLong.empty();
    }
    Sample found = source.find(view.type(), held.key(), NOW);
    long written =
        found.item().exists()
            ? sink.trim(view.type(), found.item().bytes()).version()
            : found.version();
    if (written > held.version()) {
      return OptionalLong.of(written);
    }
    sampled = held.key();
    return OptionalLong.empty();
  }

  /**
   * A probe counts objects outside the selectors too. But a create or delete of any of them moves
   * the watch cache on, and the next bookmark with it. So the count must be as at our version.
   */
  private @Nullable Long expectedCount(View view, Sample probe) throws UpstreamException {
    if (!hasSelectors) {
      return (long) view.snapshot().size();
    }
    if (!hasWatchCache(view.type())) {
      return probe.count();
    }
    if (countedAt != view.version() || count == null) {
      try {
        count = source.probe(view.type(), view.version()).count();
      } catch (UpstreamException e) {
        if (!e.isVersionUnavailable()) {
          throw e;
        }
        count = null;
      }
      count = count == null ? probe.count() : count;
      countedAt = view.version();
    }
    return count;
  }

  /** The apiserver keeps none for Events, so their watches get no bookmarks. */
  private static boolean hasWatchCache(ResourceType type) {
    return !type.isServedAt("", "v1", "events")
        && !type.isServedAt("events.k8s.io", "v1", "events");
  }
}
