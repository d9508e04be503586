package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.ChainPhrases;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.ChangeLog;
import dev.kubeskim.cache.Horizon;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.Subscription;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.WatchEncoder;
import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.meta.InterimVersion;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.ReadOptions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One watcher's place in a store. It yields the watcher's events in order, with no gap and none
 * twice, or else throws a 410. A relist's events come from a {@link DifferenceCursor}. Past the
 * initial events it holds a position and no objects.
 */
public final class WatchCursor {
  /** A cursor only moves down this list. */
  public enum Phase {
    /** The store has not reached the requested version. */
    WAITING,
    /** It yields the objects of one view. Finding one may take a scan, so is for a worker. */
    INITIAL_EVENTS,
    /** It yields what the change log gains. */
    CHANGES,
    /** The initial events were dropped before their end, so it yields nothing more. */
    ABANDONED
  }

  /** About how many of the smallest events fill a chunk. */
  private static final int EVENTS_A_CHUNK = 256;

  private final Store store;
  private final @Nullable String namespace;
  private final ReadOptions options;
  private final ReadOptions.Watch watch;
  private final WatchEncoder events;
  private final Runnable listener;
  private final int effort;
  private final long startedAt = System.nanoTime();

  private Phase phase = Phase.WAITING;
  private Iterator<StoredObject> initial = Collections.emptyIterator();
  private Cost initialCost = Cost.LOW;
  private @Nullable ChangeLog log;
  private @Nullable Subscription subscription;
  private long position;
  private boolean stoppedShort;

  /** Set while the position is within what a relist logged. */
  private @Nullable DifferenceCursor difference;

  /** Every event up to this version has been yielded, once the initial ones have. */
  private long version;

  /** The latest version that the client has been told. */
  private long announced;

  /** The version of what the client held before it came. With initial events, that is nothing. */
  private long origin = Long.MAX_VALUE;

  /** Its place among the watchers that a fence ends one after another. */
  private double lot;

  /**
   * Makes a cursor that is waiting.
   *
   * @param namespace the watch's one namespace, if that can leave the store
   * @param listener runs on the writer's thread when there may be events, from the first call of
   *     {@link #position} until {@link #close}
   */
  public WatchCursor(
      Store store,
      @Nullable String namespace,
      ReadOptions options,
      WatchEncoder events,
      Runnable listener) {
    this.listener = listener;
    this.store = store;
    this.namespace = namespace;
    this.options = options;
    this.watch = requireNonNull(options.watch());
    this.events = events;
    this.effort = Cost.effort(options.query(), events.encoder());
  }

  public Phase phase() {
    return phase;
  }

  /** The most that one batch of initial events may cost. */
  public Cost initialCost() {
    return initialCost;
  }

  /** Stops waiting if it can. If that begins the initial events, gives the view they come from. */
  public @Nullable View position() {
    if (phase != Phase.WAITING) {
      // It throws if the cache or the namespace has gone.
      view();
      return null;
    }
    // First, so that no view can come unnoticed after the one that is taken here.
    store.subscribe(listener);
    View view = view();
    checkResumable(view);
    if (view.version() < options.version()) {
      if (System.nanoTime() - startedAt > store.resource().spec().freshFor().toNanos()
          && waitsInVain()) {
        throw notReached();
      }
      return null;
    }
    boolean fromNow = watch.initialEvents() || options.version() == 0;
    version = fromNow ? view.version() : options.version();
    position = fromNow ? view.position() : store.aliases().positionAfter(view, version);
    if (position == ChangeLog.GONE) {
      throw tooOld(view);
    }
    announced = options.version();
    log = view.log();
    subscription = store.subscribe(options.query().filter(), log, position, listener);
    store.unsubscribe(listener);
    if (!watch.initialEvents()) {
      origin = version;
      lot = store.fence().refuses(origin, 0) ? 0 : ThreadLocalRandom.current().nextDouble();
      phase = Phase.CHANGES;
      return null;
    }
    phase = Phase.INITIAL_EVENTS;
    Selection selection = new Selection(List.of(view), options.query().filter(), null);
    initial = selection.iterator();
    initialCost = Cost.of(options.query(), events.encoder(), selection, EVENTS_A_CHUNK);
    return view;
  }

  /** Refuses at once a version that does not say which state the client has. */
  private void checkResumable(View view) {
    long asked = options.version();
    if (watch.fromInterim()) {
      throw StatusException.expired(
          "resource version %s was sent within a relist or a change of shape: list again"
              .formatted(InterimVersion.of(asked)));
    }
    boolean needsIt = watch.initialEvents() ? asked > view.version() : asked > 0;
    if (needsIt && view.isOfLostHistory(asked)) {
      throw StatusException.expired(
          "resource version %s is from before %s: list again"
              .formatted(asked, ChainPhrases.WENT_BACK));
    }
  }

  /** Whether some of a relist's events may have been yielded, and others not yet. */
  public boolean isInDifference() {
    return difference != null;
  }

  /**
   * Whether it waits for a version that the upstream is not known to have had. Another replica may
   * have listed a quiet resource later than this one did, and then the next write ends the wait.
   */
  public boolean waitsInVain() {
    Horizon horizon = store.horizon();
    return phase == Phase.WAITING
        && (watch.initialEvents() || horizon == null || horizon.version() < options.version());
  }

  public StatusException notReached() {
    return StatusException.expired(
        "the cache " + ChainPhrases.NOT_REACHED + " resource version " + options.version());
  }

  /** Nothing else may be called after this. */
  public void close() {
    store.unsubscribe(listener);
    if (subscription != null) {
      subscription.cancel();
    }
  }

  /** Lets go of any initial events that remain. */
  public void abandonInitialEvents() {
    initial = Collections.emptyIterator();
    phase = phase == Phase.INITIAL_EVENTS ? Phase.ABANDONED : phase;
  }

  /** Whether there are events, or changes to be looked at, beyond what has been yielded. */
  public boolean isBehind() {
    View view = store.view();
    return switch (phase) {
      case WAITING -> view == null || view.version() >= options.version();
      case CHANGES -> view == null || !view.log().equals(log) || position < view.position();
      case INITIAL_EVENTS, ABANDONED -> true;
    };
  }

  /** Whether the latest batch stopped short of what there was. */
  public boolean hasBacklog() {
    return phase == Phase.CHANGES ? stoppedShort : phase != Phase.WAITING;
  }

  /** The next events, about a chunk of them. There may be none although more will follow. */
  public List<WatchEvent> next() {
    List<WatchEvent> batch = new ArrayList<>();
    if (phase == Phase.INITIAL_EVENTS) {
      nextInitial(batch);
    } else if (phase == Phase.CHANGES) {
      nextChanges(batch);
    }
    return batch;
  }

  private void nextInitial(List<WatchEvent> batch) {
    for (int bytes = 0; bytes < BufferLimit.CHUNK_BYTES; ) {
      if (!initial.hasNext()) {
        initial = Collections.emptyIterator();
        phase = Phase.CHANGES;
        if (watch.initialEventsEnd()) {
          batch.add(events.bookmark(version, true));
          announced = version;
        }
        return;
      }
      WatchEvent event = events.added(initial.next());
      batch.add(event);
      bytes += event.length();
    }
  }

  private void nextChanges(List<WatchEvent> batch) {
    View view = view();
    if (!view.log().equals(log)) {
      throw StatusException.expired(
          "the cache was listed again and cannot tell what changed, as after a restore of etcd"
              + " or a change of its upstream's trimming or scope: list again");
    }
    checkFence(view);
    // After the view was taken, so that no version above a coming fence is told.
    events.interim(isDoubted());
    stoppedShort = true;
    long cost = 0;
    for (int bytes = 0; skipUnconcerned(view) < view.position(); ) {
      Change change = view.log().get(position);
      if (change == null && batch.isEmpty()) {
        throw tooOld(view);
      }
      if (change == null || bytes >= BufferLimit.CHUNK_BYTES || cost > Cost.TRIVIAL.most()) {
        return;
      }
      WatchEvent event = change.relisted() ? stepInDifference(change) : step(change);
      cost += (long) effort * change.bytes();
      if (event != null) {
        batch.add(event);
        bytes += event.length();
      }
    }
    stoppedShort = false;
    version = view.version();
  }

  /** Moves on to the next entry that may concern the watcher, and gives its position. */
  private long skipUnconcerned(View view) {
    if (difference == null) {
      position = requireNonNull(subscription).next(position, view.position());
    }
    return position;
  }

  /**
   * On a quiet resource, lists of the old and the new shape report the same version. To refuse that
   * at once would have clients list in a loop, so the watch lasts until there is something to send.
   */
  private void checkFence(View view) {
    long asked = options.version();
    if (asked > 0
        && version == asked
        && !watch.initialEvents()
        && (view.version() > asked || position < view.position())
        && store.fence().holdsBack(asked)) {
      throw StatusException.expired(
          "resource version %s may be from before the cache was rebuilt: list again"
              .formatted(asked));
    }
    if (store.fence().refuses(origin, lot)) {
      throw StatusException.expired(
          "resource version %s may be from %s: list again"
              .formatted(origin, ChainPhrases.OTHER_SETTINGS));
    }
  }

  /** Such a client must not get past the fence by resuming from a version that it has from here. */
  private boolean isDoubted() {
    return origin != Long.MAX_VALUE && store.fence().doubts(origin);
  }

  private @Nullable WatchEvent step(Change write) {
    WatchEvent event = events.of(write);
    position++;
    version = write.version();
    announced = event == null || events.isInterim() ? announced : version;
    return event;
  }

  /**
   * The events of a difference may leave the resume point within the gap, so a bookmark follows.
   */
  private @Nullable WatchEvent stepInDifference(Change change) {
    DifferenceCursor within =
        difference != null ? difference : new DifferenceCursor(events, position);
    WatchEvent event = within.step(change);
    position = within.position();
    if (!within.isDone()) {
      difference = within;
      return event;
    }
    difference = null;
    version = change.version();
    if (events.isInterim()) {
      return null;
    }
    announced = version;
    return watch.bookmarks() ? events.bookmark(version, false) : null;
  }

  /** A bookmark for what has been yielded, if the watcher wants one and it would be news. */
  public @Nullable WatchEvent bookmark() {
    if (!watch.bookmarks()
        || phase != Phase.CHANGES
        || isInDifference()
        || version <= announced
        || isDoubted()) {
      return null;
    }
    announced = version;
    return events.bookmark(version, false);
  }

  private View view() {
    View view = store.view();
    if (view == null) {
      throw StatusException.expired("the cache was dropped: " + store.status().reason());
    }
    if (namespace != null && !view.hasAllOf(namespace)) {
      // Its objects still exist, so they are not to be sent as deleted.
      throw StatusException.expired("namespace " + namespace + " has left the cache");
    }
    return view;
  }

  private StatusException tooOld(View view) {
    return StatusException.expired(
        "too old resource version: " + version + " (" + view.version() + ")");
  }
}
