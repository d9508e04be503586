package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.ChangeLog;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One watcher's place in a store. It yields the watcher's events in order, with no gap and none
 * twice, or else a 410. Past the initial events it holds a position and no objects.
 */
final class WatchCursor {
  private final Store store;
  private final Query query;
  private final Query.Watch options;
  private final WatchEvents events;
  private final int effort;
  private final long startedAt = System.nanoTime();

  /** Null until the store has reached the requested version. */
  private @Nullable ChangeLog log;

  private long position;
  private @Nullable Iterator<StoredObject> initial;

  /** Every event up to this version has been yielded, once the initial ones have. */
  private long version;

  private long announced;

  WatchCursor(Store store, Query query, WatchEvents events) {
    this.store = store;
    this.query = query;
    this.options = requireNonNull(query.watch());
    this.events = events;
    this.effort = Evaluation.effort(query.question(), events.shape());
  }

  /**
   * Takes up its place if the store has reached the requested version.
   *
   * @param onInitial is told the view that the cursor will hold for as long as it {@link
   *     #isInitial}
   */
  void position(Consumer<View> onInitial) {
    View view = view();
    if (log != null) {
      return;
    }
    if (view.version() < query.version()) {
      if (System.nanoTime() - startedAt > store.resource().spec().freshFor().toNanos()) {
        throw notReached();
      }
      return;
    }
    boolean fromNow = options.initialEvents() || query.version() == 0;
    version = fromNow ? view.version() : query.version();
    position = fromNow ? view.position() : view.positionAfter(version);
    if (position == ChangeLog.GONE) {
      throw tooOld(view);
    }
    announced = query.version();
    log = view.log();
    if (options.initialEvents()) {
      initial = new Selection(List.of(view), query.question().filter(), null).iterator();
      onInitial.accept(view);
    }
  }

  /** Whether the store has yet to reach the requested version. */
  boolean isWaiting() {
    View view = store.view();
    return log == null && view != null && view.version() < query.version();
  }

  StatusException notReached() {
    return StatusException.expired("the cache has not reached resource version " + query.version());
  }

  /** Whether initial events remain. Finding one may take a scan, so is not for an event loop. */
  boolean isInitial() {
    return initial != null;
  }

  /** Drops the remaining initial events. The cursor stays initial, and can only fail. */
  void abandon(StatusException reason) {
    initial =
        Stream.<StoredObject>generate(
                () -> {
                  throw reason;
                })
            .iterator();
  }

  /** Whether there are events, or changes to be looked at, beyond what has been yielded. */
  boolean isBehind() {
    View view = store.view();
    return initial != null
        || view == null
        || (log == null
            ? view.version() >= query.version()
            : !log.equals(view.log()) || position < view.position());
  }

  /** The next events, about a chunk of them. There may be none although more will follow. */
  List<WatchEvent> next() {
    List<WatchEvent> batch = new ArrayList<>();
    if (initial != null) {
      nextInitial(initial, batch);
    } else if (log != null) {
      nextChanges(log, batch);
    }
    return batch;
  }

  private void nextInitial(Iterator<StoredObject> objects, List<WatchEvent> batch) {
    for (int bytes = 0; bytes < Outlet.CHUNK_BYTES; ) {
      if (!objects.hasNext()) {
        initial = null;
        if (options.initialEventsEnd()) {
          batch.add(events.bookmark(version, true));
          announced = version;
        }
        return;
      }
      WatchEvent event = events.added(objects.next());
      batch.add(event);
      bytes += event.length();
    }
  }

  private void nextChanges(ChangeLog changes, List<WatchEvent> batch) {
    View view = view();
    if (!changes.equals(view.log())) {
      throw StatusException.expired("the cache was listed again and had changed: list again");
    }
    long cost = 0;
    for (int bytes = 0; position < view.position(); position++) {
      Change change = changes.get(position);
      if (change == null && batch.isEmpty()) {
        throw tooOld(view);
      }
      if (change == null || bytes >= Outlet.CHUNK_BYTES || cost > Evaluation.EVENT_LOOP_COST) {
        return;
      }
      WatchEvent event = events.of(change);
      version = change.version();
      cost += (long) effort * change.bytes();
      if (event != null) {
        batch.add(event);
        bytes += event.length();
        announced = version;
      }
    }
    version = view.version();
  }

  /** A bookmark for what has been yielded, if the watcher wants one and it would be news. */
  @Nullable WatchEvent bookmark() {
    if (!options.bookmarks() || log == null || initial != null || version <= announced) {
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
    return view;
  }

  private StatusException tooOld(View view) {
    return StatusException.expired(
        "too old resource version: " + version + " (" + view.version() + ")");
  }
}
