package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.OverBudgetException;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.Lister.Need;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The rules that keep one store equal to the apiserver, as a state machine. It has no thread and
 * never waits: each {@link #step} begins one phase, and its future gives the pause before the next.
 *
 * <p>A failure leads back to {@code DISCOVER}, and from there to a resumed watch. Only a store that
 * cannot resume is listed again.
 */
final class Reflector implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Reflector.class);

  /** The apiserver sends a bookmark 2 s before a watch ends, so this is the least that gets one. */
  private static final int BOOKMARK_SECONDS = 3;

  // The lengths of the watches that follow a probe, until one of them catches up.
  private static final List<Integer> AFTER_A_PROBE = List.of(BOOKMARK_SECONDS, 1, 3, 6, 12);
  private static final List<Integer> AFTER_A_GAP = List.of(1, 1, BOOKMARK_SECONDS, 6, 12);

  /** A watch that lasts this long shows that the failures before it are over. */
  private static final Duration LASTING_WATCH = Duration.ofSeconds(10);

  /** No restore of etcd fits into a pause as short as this. */
  private static final Duration SHORT_PAUSE = Duration.ofSeconds(10);

  private static final Duration WAIT_FOR_MEMORY = Duration.ofSeconds(1);
  private static final Duration WAIT_FOR_NAMESPACES = Duration.ofMillis(250);

  private static final Duration DETOUR = Duration.ofMillis(100);

  private enum Phase {
    /** Find out the resource's path and columns. */
    DISCOVER,
    /** Read one page. After the last, swap the list into the store. */
    LIST,
    /** Probe, and check that etcd was not restored while we were away. */
    VERIFY,
    /** Apply events until the next probe is due. */
    WATCH,
    /** List one namespace that has been selected, and add its objects. */
    JOIN,
    /** Learn etcd's version, since a watch ends on time even if it delivers nothing. */
    PROBE,
    /** Watch briefly, to reach the probe's version or to see that nothing is on its way. */
    CATCH_UP;

    boolean watches() {
      return this == WATCH || this == CATCH_UP;
    }
  }

  private final ListerWatcher source;
  private final StoreWriter sink;
  private final Supplier<Turns.Turn> turns;
  private final Ticker clock;
  private final ProbeSlot slot;
  private final Store store;
  private final Freshness freshness;
  private final Chain chain;
  private final Prober prober;
  private final Lister lister;
  private final Watcher watcher;
  private final Recovery recovery;
  private final Setbacks setbacks;
  private final Queue<Integer> catchUps = new ArrayDeque<>();

  private Phase phase = Phase.DISCOVER;
  private long steppedAt;
  private @Nullable ResourceType type;
  private volatile @Nullable NamespaceLister joining;

  /** Whether a long watch has just ended, and brought no news. */
  private boolean wasIdle;

  /** {@code turns} asks for a turn at listing. */
  Reflector(
      ListerWatcher source,
      StoreWriter sink,
      Supplier<Turns.Turn> turns,
      Ticker clock,
      ProbeSlot slot) {
    this.slot = slot;
    this.source = source;
    this.sink = sink;
    this.turns = turns;
    this.clock = clock;
    this.store = sink.store();
    this.freshness = new Freshness(store, clock);
    this.chain = new Chain(store, clock);
    this.prober = new Prober(source, sink, freshness, chain, clock);
    this.lister = new Lister(source, sink, freshness, chain, turns, clock);
    this.watcher = new Watcher(source, sink, freshness, chain, clock);
    this.recovery = new Recovery(source, sink, freshness, clock);
    this.setbacks = new Setbacks(sink, freshness);
  }

  /** Only {@link #abandon} or an {@link Error} fails the future. */
  CompletableFuture<Duration> step() {
    steppedAt = clock.read();
    recovery.forgetIfConfirmed();
    if (phase == Phase.DISCOVER) {
      // An unfinished replay holds a snapshot, which the store may have given back to the pool.
      watcher.beginWith(null);
    }
    if (phase == Phase.DISCOVER && store.waitsForMemory()) {
      return idleFor(WAIT_FOR_MEMORY);
    }
    if (phase == Phase.LIST && !sink.canList()) {
      return idleFor(WAIT_FOR_NAMESPACES);
    }
    return Futures.attempt(this::takePhase).exceptionally(thrown -> failed(Futures.cause(thrown)));
  }

  /** A step that sends no request, and must not be taken for a stuck one. */
  private CompletableFuture<Duration> idleFor(Duration pause) {
    store.sync().noteActivity();
    return completedFuture(pause);
  }

  private CompletableFuture<Duration> takePhase() {
    NamespaceFilter filter = sink.filter();
    if (filter != null && phase != Phase.LIST) {
      filter.follow();
    }
    if (phase == Phase.WATCH && needsRelist()) {
      lister.require(Need.UNSURE);
      return completedFuture(go(Phase.DISCOVER));
    }
    if (phase == Phase.WATCH && filter != null && filter.unlisted() != null) {
      phase = Phase.JOIN;
    }
    return switch (phase) {
      case JOIN -> join(requireNonNull(type), requireNonNull(filter));
      case DISCOVER -> discover();
      case LIST -> list(requireNonNull(type));
      case VERIFY -> verify(requireNonNull(type));
      case WATCH -> watch(requireNonNull(type));
      case PROBE -> probe(requireNonNull(type));
      case CATCH_UP -> catchUp(requireNonNull(type));
    };
  }

  /** A version from which clients cannot watch is left behind as soon as a list can do that. */
  private boolean needsRelist() {
    NamespaceFilter filter = sink.filter();
    return (filter != null && filter.needsRelist())
        || (freshness.isEtcdAhead() && !sink.view().isResumable());
  }

  /** Follows a new choice of namespaces at once. What needs a list is left to the next steps. */
  void followNamespaces() {
    NamespaceFilter filter = requireNonNull(sink.filter());
    if (phase != Phase.LIST && phase != Phase.JOIN) {
      filter.follow();
    }
    if (phase == Phase.WATCH && (filter.needsRelist() || filter.unlisted() != null)) {
      watcher.interrupt();
    }
  }

  private CompletableFuture<Duration> join(ResourceType joined, NamespaceFilter filter) {
    String namespace = filter.unlisted();
    if (namespace == null) {
      return completedFuture(go(Phase.WATCH));
    }
    NamespaceLister list = new NamespaceLister(source, sink, turns, joined, namespace);
    joining = list;
    return list.join(filter)
        .thenApply(
            unused -> {
              joining = null;
              boolean leftGap = clock.read() - steppedAt >= SHORT_PAUSE.toNanos();
              return leftGap ? go(Phase.DISCOVER) : resume();
            });
  }

  /** Goes on with a watch that was interrupted, unless the next probe has fallen due. */
  private Duration resume() {
    return go(freshness.untilProbe().isNegative() ? Phase.PROBE : Phase.WATCH);
  }

  private Duration failed(Throwable failure) {
    if (failure instanceof UpstreamException upstream) {
      return recover(upstream);
    }
    if (failure instanceof CancellationException || failure instanceof Error) {
      startOver();
      throw new CompletionException(failure);
    }
    // A resumed watch would meet the same event again.
    lister.require(Need.UNSURE);
    startOver();
    if (failure instanceof OverBudgetException refusal) {
      // The pool has logged it, and the store sets the pace of further lists.
      sink.failed(SyncState.FAILED, refusal.reason());
      return recovery.pause();
    }
    LOG.errorf(failure, "%s: internal error", store);
    return recovery.afterOwnFailure("internal error: " + failure.getClass().getName());
  }

  private CompletableFuture<Duration> discover() {
    return source
        .serverVersion()
        .thenAccept(sink.catalog()::serverVersion)
        .thenCompose(unused -> source.discover())
        .thenApply(found -> discovered(found.orElse(null)));
  }

  private Duration discovered(@Nullable ResourceType found) {
    View view = store.view();
    if (found != null) {
      sink.discovered(found);
    } else if (view != null) {
      // Discovery is incomplete while an apiserver starts. Only the resource's own path can tell.
      found = view.type();
    } else {
      throw new UpstreamException(404, "discovery: " + sink.spec().resource() + " is not listed");
    }
    type = found;
    slot.leave();
    return lister.isNeeded(found) ? go(Phase.LIST).plus(lister.jitter()) : go(Phase.VERIFY);
  }

  private CompletableFuture<Duration> list(ResourceType listed) {
    boolean fromWatchCache = lister.usesWatchCache();
    return lister
        .readPage(listed)
        .thenCompose(
            isWhole ->
                isWhole ? afterList(listed, fromWatchCache) : completedFuture(Duration.ZERO));
  }

  private CompletableFuture<Duration> afterList(ResourceType listed, boolean fromWatchCache) {
    // A list from the watch cache does not say how old it is.
    CompletableFuture<Void> dated =
        fromWatchCache ? prober.probe(listed).thenRun(watcher::confirmIfChecked) : Futures.done();
    return dated.thenApply(unused -> catchUpBy(AFTER_A_GAP));
  }

  private CompletableFuture<Duration> verify(ResourceType resumed) {
    freshness.resumed();
    return prober
        .probe(resumed)
        .thenCompose(unused -> checkForRestore())
        .thenAccept(watcher::beginWith)
        .thenApply(unused -> catchUpBy(AFTER_A_GAP));
  }

  private CompletableFuture<Replay> checkForRestore() {
    return Futures.catching(
        new RestoreCheck(source, sink).run(),
        failure -> {
          if (setbacks.failed(failure)) {
            lister.require(Need.UNSURE);
          }
          throw failure;
        });
  }

  private CompletableFuture<Duration> watch(ResourceType watched) {
    long version = sink.version();
    long seconds = Math.max(1, freshness.untilProbe().plusMillis(500).toSeconds());
    seconds = freshness.isCaughtUp() ? slot.shorten(seconds) : seconds;
    return watcher.watch(watched, seconds).thenApply(end -> afterWatch(end, version));
  }

  private Duration afterWatch(Watcher.End end, long version) {
    wasIdle = end == Watcher.End.QUIET && sink.version() == version;
    return switch (end) {
      case TOO_OLD -> Duration.ZERO;
      case INTERRUPTED -> resume();
      case EARLY -> endedEarly();
      case QUIET, BUSY ->
          freshness.isCaughtUp() || !setbacks.hasNewProbe()
              ? go(Phase.PROBE).plus(slot.pause(wasIdle))
              : notCaughtUp();
    };
  }

  private CompletableFuture<Duration> probe(ResourceType probed) {
    return prober
        .probe(probed)
        .thenCompose(
            unused -> {
              recovery.resetBackoff();
              watcher.confirmIfChecked();
              boolean compares = wasIdle && !freshness.expectsBookmark();
              wasIdle = false;
              return compares ? prober.compare(false) : Futures.done();
            })
        .thenApply(unused -> catchUpBy(AFTER_A_PROBE));
  }

  private Duration catchUpBy(List<Integer> seconds) {
    catchUps.clear();
    catchUps.addAll(seconds);
    return go(freshness.isCaughtUp() ? Phase.WATCH : Phase.CATCH_UP);
  }

  private CompletableFuture<Duration> catchUp(ResourceType watched) {
    int seconds = catchUps.element();
    boolean isLong = seconds >= BOOKMARK_SECONDS;
    return watcher
        .watch(watched, seconds)
        .thenCompose(
            end ->
                switch (end) {
                  case TOO_OLD, INTERRUPTED -> completedFuture(Duration.ZERO);
                  case EARLY -> completedFuture(endedEarly());
                  case BUSY -> completedFuture(afterCatchUp(false));
                  case QUIET -> prober.compare(isLong).thenApply(unused -> afterCatchUp(isLong));
                });
  }

  private Duration afterCatchUp(boolean isLast) {
    catchUps.remove();
    boolean isOver = isLast || catchUps.isEmpty() || freshness.untilProbe().isNegative();
    return go(freshness.isCaughtUp() || isOver ? Phase.WATCH : Phase.CATCH_UP);
  }

  /** A whole heartbeat has not confirmed the store. Another apiserver may serve us better. */
  private Duration notCaughtUp() {
    recovery.unconfirmed();
    source.disconnect();
    if (setbacks.notCaughtUp()) {
      lister.require(Need.UNSURE);
      return go(Phase.DISCOVER);
    }
    return go(Phase.PROBE);
  }

  private Duration endedEarly() {
    if (setbacks.endedEarly()) {
      throw new UpstreamException(UpstreamException.BROKEN, "watch: it keeps ending early");
    }
    forgiveIfLasted();
    return go(Phase.DISCOVER).plus(recovery.pause());
  }

  /** In a rollout the store keeps its shape while that is easy to find, and does not flap. */
  private Duration metOtherShape(UpstreamException evidence) {
    source.disconnect();
    if (phase != Phase.LIST && phase != Phase.JOIN && chain.triesElsewhere()) {
      return DETOUR;
    }
    LOG.infof("%s: %s", store, evidence.getMessage());
    startOver();
    lister.require(Need.UNSURE);
    return recovery.pause();
  }

  private Duration recover(UpstreamException failure) {
    if (failure.code() == UpstreamException.OTHER_SHAPE) {
      return metOtherShape(failure);
    }
    if (lister.retries(failure)) {
      return Backoff.first(failure.retryAfter());
    }
    int code = failure.code();
    Phase failed = phase;
    wasIdle = false;
    forgiveIfLasted();
    prober.failed(failure);
    startOver();
    if (failed.watches() && code == 410) {
      LOG.infof("%s: %s", store, failure.getMessage());
      // Below a lost history's end, replicas take each other's versions for lost ones.
      View view = store.view();
      boolean knowsOfRestore = view != null && view.version() <= view.log().lostUpTo();
      lister.require(Chain.wentBack(failure) && !knowsOfRestore ? Need.RESTORED : Need.EXPIRED);
      if (Chain.mayBeFence(failure)) {
        store.fenceAtNextList();
      }
      return recovery.afterExpiry();
    }
    boolean isChained = source.report() != null;
    if (isChained && (code == UpstreamException.BEHIND || code == 503)) {
      source.disconnect();
    }
    if (code == UpstreamException.RESTORED) {
      // In a chain the same signs have other causes too, and the list will tell.
      lister.require(isChained ? Need.UNSURE : Need.RESTORED);
    } else if (code == UpstreamException.UNSURE
        || (failed == Phase.JOIN && !failure.isOutage())
        || (failed.watches() && setbacks.failed(failure))) {
      lister.require(Need.UNSURE);
    }
    Duration pause = recovery.after(failure, steppedAt);
    return code == 429 ? throttled(failed, pause) : pause;
  }

  /** Throttling breaks no connection, so there is no gap to check unless the pause makes one. */
  private Duration throttled(Phase failed, Duration pause) {
    if (failed == Phase.PROBE) {
      // Events can flow while the probe waits.
      setbacks.excuseProbe();
      freshness.postponeProbe(pause.plusSeconds(1));
      return go(Phase.WATCH);
    }
    boolean wasWatching = failed.watches() || failed == Phase.JOIN;
    if (failed != Phase.LIST && (!wasWatching || pause.compareTo(SHORT_PAUSE) < 0)) {
      phase = failed;
    }
    return pause;
  }

  private void forgiveIfLasted() {
    if (phase.watches() && clock.read() - steppedAt >= LASTING_WATCH.toNanos()) {
      recovery.resetBackoff();
    }
  }

  private void startOver() {
    lister.abort();
    NamespaceLister list = joining;
    joining = null;
    if (list != null) {
      list.abort();
    }
    phase = Phase.DISCOVER;
  }

  private Duration go(Phase next) {
    phase = next;
    return Duration.ZERO;
  }

  /** Whether others' lists keep it waiting. Any thread may ask. */
  boolean waitsForTurn() {
    NamespaceLister list = joining;
    return lister.waitsForTurn() || (list != null && list.waitsForTurn());
  }

  /** Has its next discovery lead to a list. */
  void requireList() {
    lister.require(Need.UNSURE);
  }

  /** Cancels the step that is under way, if any. The next begins with discovery. */
  void abandon() {
    source.cancel();
    wasIdle = false;
    startOver();
  }

  @Override
  public void close() {
    abandon();
    source.close();
  }
}
