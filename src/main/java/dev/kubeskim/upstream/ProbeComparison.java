package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.NOW;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Looks for a write that a store lacks, given a probe whose version the store has not reached. It
 * compares the count, the first object, the last one written, and one more object that moves on
 * each time that it agrees.
 */
final class ProbeComparison {
  /** For so many probes, the last event is recent. */
  private static final int RECENT = 4;

  private final ListerWatcher source;
  private final StoreWriter sink;
  private final boolean hasSelectors;

  private @Nullable ObjectKey sampled;

  // The end of the change log, and how many probes have agreed since it last grew.
  private long position;
  private int quietProbes;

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
    StoredObject next = view.snapshot().after(sampled);
    if (next == null || (view.snapshot().size() == 1 && !hasSelectors)) {
      return OptionalLong.empty();
    }
    StoredObject active = lastWritten(view);
    OptionalLong missed = findMissed(view, next);
    if (missed.isEmpty() && active != null && !active.equals(next)) {
      missed = findMissed(view, active);
    }
    if (missed.isEmpty()) {
      sampled = next.key();
      quietProbes++;
    }
    return missed;
  }

  private OptionalLong findMissed(View view, StoredObject held) throws UpstreamException {
    Sample found = source.find(view.type(), held.key(), NOW);
    if (!found.item().exists()) {
      return newer(found.version(), held);
    }
    StoredObject theirs = sink.trim(view.type(), found.item().bytes());
    // An aggregated API may ignore the selector on the name.
    return theirs.key().equals(held.key()) ? newer(theirs.version(), held) : OptionalLong.empty();
  }

  private static OptionalLong newer(long written, StoredObject held) {
    return written > held.version() ? OptionalLong.of(written) : OptionalLong.empty();
  }

  /** The object of the last event, if that was recent: it is the likeliest to be written again. */
  private @Nullable StoredObject lastWritten(View view) {
    if (view.position() != position) {
      position = view.position();
      quietProbes = 0;
    }
    Change last = position > 0 && quietProbes < RECENT ? view.log().get(position - 1) : null;
    return last == null ? null : last.next();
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
