package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.NOW;
import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.Horizon;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.PathSet;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Sends a store's probes, and tells {@link Freshness} what they show. */
final class Prober {
  private static final Logger LOG = Logger.getLogger(Prober.class);
  private static final PathSet IDENTITY = PathSet.of(ObjectMeta.IDENTITY);
  private static final Duration LONGEST_LAG = Duration.ofSeconds(30);

  private final ListerWatcher source;
  private final StoreWriter sink;
  private final Freshness freshness;
  private final Chain chain;
  private final Ticker clock;
  private final ProbeComparison comparison;
  private final Duration patience;

  private @Nullable Sample latest;
  private boolean upstreamWasStale;

  /** When the upstream was first found below our version, if it still is. */
  private @Nullable Long behindSince;

  Prober(ListerWatcher source, StoreWriter sink, Freshness freshness, Chain chain, Ticker clock) {
    this.chain = chain;
    this.source = source;
    this.sink = sink;
    this.freshness = freshness;
    this.clock = clock;
    this.comparison = new ProbeComparison(source, sink);
    this.patience = Collections.min(List.of(sink.spec().heartbeat(), LONGEST_LAG));
  }

  /** Fails if the upstream is below our version. It may only lag, so it gets some time. */
  CompletableFuture<Void> probe(ResourceType type) {
    long sentAt = clock.read();
    return source.probe(type, NOW).thenAccept(reply -> answered(reply, sentAt));
  }

  private void answered(Sample reply, long sentAt) {
    Report report = source.report();
    chain.check(sink.view(), report, reply.version(), sentAt);
    if (report != null) {
      answeredByUpstream(report, reply.version(), sentAt);
      return;
    }
    if (source.hasMovedSinceWatch()) {
      freshness.resumed();
    }
    if (reply.version() >= sink.version()) {
      behindSince = null;
      latest = withIdentityOnly(reply);
      freshness.probed(reply.version(), sentAt, null);
      sink.store().horizon(new Horizon(reply.version(), sentAt));
      return;
    }
    behindSince = behindSince == null ? sentAt : behindSince;
    String evidence = "probe: the apiserver has not reached the cache's version " + sink.version();
    if (sentAt - behindSince < patience.toNanos()) {
      throw new UpstreamException(UpstreamException.BEHIND, evidence);
    }
    throw UpstreamException.restored(evidence);
  }

  private void answeredByUpstream(Report report, long version, long sentAt) {
    freshness.probed(version, sentAt, report);
    sink.store().horizon(new Horizon(Math.max(version, sink.version()), sentAt));
    boolean isStale = !report.doubt().isEmpty();
    if (isStale && !upstreamWasStale) {
      LOG.warnf("%s: %s", sink.store(), report.doubt());
    } else if (upstreamWasStale && !isStale) {
      LOG.infof("%s: the upstream is current again", sink.store());
    }
    upstreamWasStale = isStale;
    if (isStale) {
      // Another replica may be in touch with the apiserver.
      source.disconnect();
    }
  }

  /** The object is untrimmed and in no account, so only what a comparison reads of it is kept. */
  private static Sample withIdentityOnly(Sample reply) {
    JsonValue item = reply.item();
    return item.isObject()
        ? new Sample(reply.version(), reply.count(), JsonValue.of(IDENTITY.keep(item.bytes())))
        : reply;
  }

  /** A lag is timed only while nothing else goes wrong. */
  void failed(UpstreamException failure) {
    behindSince = failure.code() == UpstreamException.BEHIND ? behindSince : null;
  }

  /**
   * After a quiet watch, presumes the latest probe if it agrees with the store.
   *
   * @param isLast whether the watch has had all the time that writes in flight could need
   */
  CompletableFuture<Void> compare(boolean isLast) {
    if (freshness.isCaughtUp() || source.report() != null) {
      return Futures.done();
    }
    CompletableFuture<Void> compared = Futures.done();
    if (freshness.isLacking(sink.version())) {
      // One more watch comes before the next comparison, to deliver the write if it is ours.
      compared =
          comparison
              .mayHavePassedUsBy(requireNonNull(latest))
              .thenAccept(
                  mayHave -> {
                    if (mayHave && !source.hasMovedSinceWatch()) {
                      freshness.forgetLack();
                    }
                  });
    } else if (freshness.mayPresume(sink.version())) {
      compared =
          comparison.findMissed(requireNonNull(latest)).thenAccept(missed -> judge(missed, isLast));
    }
    return isLast ? compared.thenRun(freshness::expectNoEarlierEvent) : compared;
  }

  private void judge(OptionalLong missed, boolean isLast) {
    if (source.hasMovedSinceWatch()) {
      // One apiserver's watch cache says nothing of why another's watch was quiet.
      return;
    }
    if (missed.isEmpty()) {
      freshness.presume();
    } else if (isLast) {
      freshness.lacks(sink.version(), missed.getAsLong());
    }
  }
}
