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
  private final Ticker clock;

  private @Nullable Replay replay;
  private long lastEventAt;
  private boolean isInterrupting;

  /** The store's version, if another kube-skim gave it as one that no watch may resume from. */
  private long interimVersion = -1;

  Watcher(ListerWatcher source, StoreWriter sink, Freshness freshness, Ticker clock) {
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
    if (sink.version() == interimVersion) {
      interimVersion = -1;
      throw new UpstreamException(410, "watch: it ended in the middle of the upstream's relist");
    }
    freshness.watchBegins();
    long startedAt = clock.read();
    lastEventAt = startedAt - QUIET.toNanos();
    long from = replay == null ? sink.version() : replay.from();
    return Futures.catching(
        source
            .watch(
                type,
                from,
                seconds,
                (event, version, object) -> apply(type, event, version, object))
            .thenApply(unused -> ended(startedAt, seconds))
            .exceptionallyCompose(
                failure ->
                    isInterrupting ? completedFuture(End.INTERRUPTED) : failedFuture(failure)),
        e ->
            e.code() == 410 && replay != null && replay.skipExpired(e)
                ? completedFuture(End.TOO_OLD)
                : failedFuture(e));
  }

  /** Ends the open watch, if there is one. No other call may be under way. */
  void interrupt() {
    isInterrupting = true;
    source.cancel();
    isInterrupting = false;
  }

  private End ended(long startedAt, long seconds) {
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
    return quiet ? End.QUIET : End.BUSY;
  }

  /** Tells {@link Freshness} the store's version, unless that may be of a lost history. */
  void confirmIfChecked() {
    if (replay == null) {
      freshness.reached(sink.version());
    }
  }

  private void apply(ResourceType type, EventType event, long version, JsonValue object) {
    if (replay == null || !replay.takes(event, version, StoreWriter.keyOf(object))) {
      finishReplay();
      long before = sink.version();
      sink.apply(type, event, version, object);
      boolean interim = InterimVersion.is(object.get("metadata").get("resourceVersion").text());
      interimVersion = interim ? version : -1;
      if (version > before) {
        freshness.advanced(event, version);
      }
    } else if (event != EventType.BOOKMARK) {
      sink.replayed(object);
    }
    if (event != EventType.BOOKMARK) {
      lastEventAt = clock.read();
    }
  }

  private void finishReplay() {
    if (replay != null) {
      replay.finish();
      replay = null;
    }
  }
}
