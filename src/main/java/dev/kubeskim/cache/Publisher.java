package dev.kubeskim.cache;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A store's present view, and those who wait for the next. A plain listener runs for each, and one
 * of the {@link Watchers} only if it may be concerned. A watcher takes its lock only to come or go.
 */
final class Publisher {
  private final Set<Runnable> listeners = ConcurrentHashMap.newKeySet();
  private final Watchers watchers = new Watchers();
  private volatile @Nullable View view;

  @Nullable View view() {
    return view;
  }

  void subscribe(Runnable listener) {
    listeners.add(listener);
  }

  void unsubscribe(Runnable listener) {
    listeners.remove(listener);
  }

  synchronized Subscription subscribe(
      Filter filter, ChangeLog log, long position, Runnable listener) {
    View now = view;
    long last = now != null && now.log().equals(log) ? now.position() - 1 : Long.MAX_VALUE;
    Subscription watcher =
        watchers.add(filter, trigger -> new Subscription(this, listener, filter, trigger));
    watcher.mark(position, last);
    return watcher;
  }

  synchronized void unsubscribe(Subscription watcher) {
    watchers.remove(watcher);
  }

  void publish(@Nullable View next) {
    View before = view;
    Collection<Subscription> concerned = markAndSet(before, next);
    if (before != null && (next == null || !next.log().equals(before.log()))) {
      before.log().clear();
    }
    listeners.forEach(Runnable::run);
    concerned.forEach(watcher -> watcher.listener.run());
  }

  /** In one step, so that a new watcher is either marked or sees the view. */
  private synchronized Collection<Subscription> markAndSet(
      @Nullable View before, @Nullable View next) {
    Collection<Subscription> concerned;
    if (before != null && next != null && next.log().equals(before.log())) {
      concerned = concernedBy(before, next);
      concerned.forEach(watcher -> watcher.mark(before.position(), next.position() - 1));
    } else {
      // No position in another log may let a watcher skip what is left of its own.
      concerned = watchers.all();
      concerned.forEach(watcher -> watcher.mark(0, Long.MAX_VALUE));
    }
    view = next;
    return concerned;
  }

  private Collection<Subscription> concernedBy(View before, View next) {
    if (watchers.isEmpty()) {
      return List.of();
    }
    long entries = next.position() - before.position();
    if (entries <= 1 && next.coverage().equals(before.coverage())) {
      if (entries == 0) {
        return List.of();
      }
      Change write = next.log().get(before.position());
      if (write != null && !write.relisted()) {
        return watchers.concernedBy(write);
      }
    }
    return watchers.all();
  }
}
