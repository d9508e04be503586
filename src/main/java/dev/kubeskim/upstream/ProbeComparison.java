package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.CACHED;
import static dev.kubeskim.upstream.ListerWatcher.NOW;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.kubeskim.cache.Census;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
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
  CompletableFuture<OptionalLong> findMissed(Sample probe) {
    View view = sink.view();
    Long count = probe.count();
    return (count == null ? completedFuture(true) : countAgrees(view, probe, count))
        .thenCompose(
            agrees ->
                agrees
                    ? compareObjects(view, probe)
                    : completedFuture(OptionalLong.of(probe.version())));
  }

  private CompletableFuture<OptionalLong> compareObjects(View view, Sample probe) {
    if (probe.item().exists()) {
      StoredObject first = sink.trim(view.type(), probe.item().bytes());
      StoredObject held = view.snapshot().get(first.namespace(), first.name());
      if (held == null ? !hasSelectors : held.version() < first.version()) {
        return completedFuture(OptionalLong.of(first.version()));
      }
    }
    StoredObject next = view.snapshot().after(sampled);
    if (next == null || (view.snapshot().size() == 1 && !hasSelectors)) {
      return completedFuture(OptionalLong.empty());
    }
    StoredObject active = lastWritten(view);
    return findMissed(view, next)
        .thenCompose(
            missed ->
                missed.isEmpty() && active != null && !active.equals(next)
                    ? findMissed(view, active)
                    : completedFuture(missed))
        .thenApply(
            missed -> {
              if (missed.isEmpty()) {
                sampled = next.key();
                quietProbes++;
              }
              return missed;
            });
  }

  /** Whether the watch cache has since had a write, which the selectors may have kept from us. */
  CompletableFuture<Boolean> mayHavePassedUsBy(Sample probe) {
    Census known = baseline;
    return !hasSelectors || known == null || !probe.item().exists()
        ? completedFuture(hasSelectors)
        : watchCacheVersion(probe).thenApply(cached -> cached > known.version());
  }

  private CompletableFuture<Long> watchCacheVersion(Sample probe) {
    return source
        .find(sink.view().type(), StoreWriter.keyOf(probe.item()), CACHED)
        .thenApply(Sample::version);
  }

  private CompletableFuture<OptionalLong> findMissed(View view, StoredObject held) {
    return source.find(view.type(), held.key(), NOW).thenApply(found -> missed(view, held, found));
  }

  private OptionalLong missed(View view, StoredObject held, Sample found) {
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
  private CompletableFuture<Boolean> countAgrees(View view, Sample probe, long count) {
    if (!hasSelectors || !probe.item().exists()) {
      return completedFuture(count == view.snapshot().size());
    }
    Census probed = new Census(probe.version(), count);
    return baseline(view, probed)
        .thenCompose(
            known ->
                known.count() == count
                    ? completedFuture(known)
                    : moveOn(view, known, probe, probed))
        .thenApply(
            known -> {
              baseline = known;
              baselineFor = view.version();
              return known.count() == count;
            });
  }

  private CompletableFuture<Census> baseline(View view, Census probed) {
    if (baseline != null && baselineFor == view.version()) {
      return completedFuture(baseline);
    }
    Census listed = sink.store().census();
    return listed != null && listed.version() == view.version()
        ? completedFuture(listed)
        : census(view, view.version(), probed);
  }

  /** The census at the watch cache's version, if that is later than the known one. */
  private CompletableFuture<Census> moveOn(View view, Census known, Sample probe, Census probed) {
    return watchCacheVersion(probe)
        .thenCompose(
            cached ->
                cached > known.version() ? census(view, cached, probed) : completedFuture(known));
  }

  /** The census at a version. The probe's stands in for one that cannot be read or is no older. */
  private CompletableFuture<Census> census(View view, long version, Census probed) {
    if (version >= probed.version()) {
      return completedFuture(probed);
    }
    return Futures.catching(
        source
            .probe(view.type(), version)
            .thenApply(then -> then.count() == null ? probed : new Census(version, then.count())),
        e -> e.isVersionUnavailable() ? completedFuture(probed) : failedFuture(e));
  }
}
