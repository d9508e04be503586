package dev.kubeskim.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs a store's watches, one at a time, and says how each ended. */
final class Watcher {
  private static final Duration QUIET = Duration.ofSeconds(1);

  enum End {
    /** On time, and after a silence. So whatever the apiserver had to send has arrived. */
    QUIET,
    /** On time, with events to the last. There may be more. */
    BUSY,
    /** Before its time, as when the CRD is edited or the apiserver stops. */
    EARLY,
    /** The replay began too far back. The next watch begins later. */
    TOO_OLD,
    /** By us, since there is other work to do first. */
    INTERRUPTED
  }

  private final ListerWatcher source;
  private final StoreWriter sink;
  private final Freshness freshness;
  private final Chain chain;
  private final Ticker clock;

  private @Nullable Replay replay;
  private long lastEventAt;
  private boolean isInterrupting;

  private @Nullable PendingDifference pending;

  Watcher(ListerWatcher source, StoreWriter sink, Freshness freshness, Chain chain, Ticker clock) {
    this.chain = chain;
    this.source = source;
    this.sink = sink;
    this.freshness = freshness;
    this.clock = clock;
  }

  /** Has the next watch begin with a replay, or for null at the store's version. */
  void beginWith(@Nullable Replay check) {
    replay = check;
  }

  CompletableFuture<End> watch(ResourceType type, long seconds) {
    freshness.watchBegins();
    long startedAt = clock.read();
    lastEventAt = startedAt - QUIET.toNanos();
    long from = replay == null ? sink.version() : replay.from();
    CompletableFuture<Boolean> wasServed =
        Futures.catching(
            source.watch(type, from, seconds, handler(type, startedAt)).thenApply(unused -> true),
            e -> Chain.stayedBehind(e) ? completedFuture(false) : failedFuture(e));
    return Futures.catching(
        wasServed
            .thenApply(served -> ended(startedAt, seconds, served))
            .whenComplete((end, failure) -> dropPending())
            .exceptionallyCompose(
                failure ->
                    isInterrupting ? completedFuture(End.INTERRUPTED) : failedFuture(failure)),
        e ->
            e.code() == 410 && replay != null && replay.skipExpired(e)
                ? completedFuture(End.TOO_OLD)
                : failedFuture(e));
  }

  private ListerWatcher.EventHandler handler(ResourceType type, long startedAt) {
    return new ListerWatcher.EventHandler() {
      @Override
      public void onOpen() {
        Report report = source.report();
        chain.check(sink.view(), report, report == null ? 0 : report.version(), startedAt);
      }

      @Override
      public void onEvent(EventType event, String version, JsonValue object) {
        long before = sink.version();
        apply(type, event, version, object);
        if (sink.version() > before) {
          chain.moved();
          freshness.advanced(event, sink.version());
        }
        if (event != EventType.BOOKMARK) {
          lastEventAt = clock.read();
        }
      }
    };
  }

  /** Ends the open watch, if there is one. No other call may be under way. */
  void interrupt() {
    isInterrupting = true;
    source.cancel();
    isInterrupting = false;
  }

  /** {@code wasServed} is false if an upstream's replica stayed below our version throughout. */
  private End ended(long startedAt, long seconds, boolean wasServed) {
    if (pending != null) {
      throw PendingDifference.unusable();
    }
    // Not since the headers, which a proxy that buffers may hold back until the end.
    Duration lasted = Duration.ofNanos(clock.read() - startedAt);
    if (lasted.toMillis() < Math.max(seconds * 500, (seconds - 1) * 1000)) {
      return End.EARLY;
    }
    boolean quiet = clock.read() - lastEventAt >= QUIET.toNanos();
    if (quiet) {
      finishReplay();
    }
    confirmIfChecked();
    Report report = source.report();
    if (report != null) {
      confirmByUpstream(report, startedAt, quiet && wasServed);
    }
    return quiet ? End.QUIET : End.BUSY;
  }

  /** Tells {@link Freshness} the store's version, unless that may be of a lost history. */
  void confirmIfChecked() {
    if (replay == null) {
      freshness.reached(sink.version());
    }
  }

  private void apply(ResourceType type, EventType event, String stated, JsonValue object) {
    long version = Long.parseLong(stated);
    boolean isBookmark = event == EventType.BOOKMARK;
    if (InterimVersion.is(stated)) {
      if (!isBookmark) {
        pending().add(type, event, version, object);
      }
      return;
    }
    boolean isReplayed = replay != null && replay.takes(event, version, StoreWriter.keyOf(object));
    if (!isReplayed) {
      finishReplay();
    }
    if (isBookmark) {
      applyPending(version);
      sink.apply(type, event, version, object);
    } else if (isReplayed) {
      sink.replayed(object);
    } else if (source.report() != null && version <= sink.version()) {
      // No write is that old, so it is a part of an upstream's difference, which a bookmark ends.
      pending().add(type, event, version, object);
    } else if (pending != null) {
      pending.add(type, event, version, object);
      applyPending(version);
    } else {
      sink.apply(type, event, version, object);
    }
  }

  private PendingDifference pending() {
    pending = pending != null ? pending : new PendingDifference(sink);
    return pending;
  }

  private void applyPending(long version) {
    if (pending != null) {
      pending.commit(Math.max(version, sink.version()));
      dropPending();
    }
  }

  private void dropPending() {
    if (pending != null) {
      pending.abort();
      pending = null;
    }
  }

  /**
   * The replica that answered the probe may be at a version that this one will never tell. But this
   * one has said how stale it is too, and has sent all that it had.
   */
  private void confirmByUpstream(Report report, long startedAt, boolean isDrained) {
    if (!report.shape().selectsNamespaces()) {
      // Otherwise the header may be of before a namespace came or went, or of one that we missed.
      chain.agreeIfLevel(sink.view(), report, report.version());
    }
    boolean isLevel = report.version() == 0 ? isDrained : report.version() <= sink.version();
    if (isLevel && replay == null && !freshness.isCaughtUp()) {
      freshness.levelWith(report, startedAt);
    }
  }

  private void finishReplay() {
    if (replay != null) {
      replay.finish();
      replay = null;
    }
  }
}
