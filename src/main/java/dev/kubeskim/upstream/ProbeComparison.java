package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.CACHED;
import static dev.kubeskim.upstream.ListerWatcher.NOW;

import dev.kubeskim.cache.Census;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ObjectKey;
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

  /** The count at the latest version up to which the watch is known to have had every write. */
  private @Nullable Census baseline;

  /** The store's version when the baseline was set. */
  private long baselineFor = -1;

  ProbeComparison(ListerWatcher source, StoreWriter sink) {
    this.source = source;
    this.sink = sink;
    this.hasSelectors = sink.spec().hasSelectors();
  }

  /** The version of a write that the store lacks, or a later one. Empty if none shows. */
  OptionalLong findMissed(Sample probe) throws UpstreamException {
    View view = sink.view();
    if (probe.count() != null && !countAgrees(view, probe, probe.count())) {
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

  /** Whether the watch cache has since had a write, which the selectors may have kept from us. */
  boolean mayHavePassedUsBy(Sample probe) throws UpstreamException {
    Census known = baseline;
    return hasSelectors
        && (known == null || !probe.item().exists() || watchCacheVersion(probe) > known.version());
  }

  private long watchCacheVersion(Sample probe) throws UpstreamException {
    return source.find(sink.view().type(), StoreWriter.keyOf(probe.item()), CACHED).version();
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
   * A probe counts objects outside the selectors too, whose creates and deletes the watch never
   * shows. But each moves the watch cache on. So the count must be as at the watch cache's version.
   */
  private boolean countAgrees(View view, Sample probe, long count) throws UpstreamException {
    if (!hasSelectors || !probe.item().exists()) {
      return count == view.snapshot().size();
    }
    Census probed = new Census(probe.version(), count);
    Census known = baseline;
    if (known == null || baselineFor != view.version()) {
      Census listed = sink.store().census();
      known =
          listed != null && listed.version() == view.version()
              ? listed
              : census(view, view.version(), probed);
    }
    if (known.count() != count) {
      long cached = watchCacheVersion(probe);
      known = cached > known.version() ? census(view, cached, probed) : known;
    }
    baseline = known;
    baselineFor = view.version();
    return known.count() == count;
  }

  /** The census at a version. The probe's stands in for one that cannot be read or is no older. */
  private Census census(View view, long version, Census probed) throws UpstreamException {
    try {
      Long count = version < probed.version() ? source.probe(view.type(), version).count() : null;
      return count == null ? probed : new Census(version, count);
    } catch (UpstreamException e) {
      if (e.isVersionUnavailable()) {
        return probed;
      }
      throw e;
    }
  }
}
