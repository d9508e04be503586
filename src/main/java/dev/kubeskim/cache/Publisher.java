package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A store's present view, and those who wait for the next. A plain listener runs for each. Watchers
 * are indexed by a name, field, label or namespace that they require, so a write costs nothing for
 * those that require another. A watcher takes its lock only to come or go.
 */
final class Publisher {
  /**
   * The writer reads each of them in every object, so any further ones are left to the watchers.
   */
  private static final int MAX_FIELDS = 8;

  /** A field that watchers are indexed by. */
  private static final class Watched {
    final String key;
    int watchers;

    Watched(FieldPath field) {
      this.key = Subscription.FIELD + field;
    }
  }

  private final Map<FieldPath, Watched> fields = new HashMap<>(0);
  private final Set<Runnable> listeners = ConcurrentHashMap.newKeySet();
  private final Map<Term, Set<Subscription>> byTrigger = new HashMap<>();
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
    Subscription watcher = new Subscription(this, listener, filter, watchField(filter));
    watcher.mark(position, last);
    byTrigger.computeIfAbsent(watcher.trigger(), term -> new HashSet<>(2)).add(watcher);
    return watcher;
  }

  private @Nullable FieldPath watchField(Filter filter) {
    FieldPath field = Subscription.requiredField(filter);
    if (field == null || (fields.size() == MAX_FIELDS && !fields.containsKey(field))) {
      return null;
    }
    fields.computeIfAbsent(field, Watched::new).watchers++;
    return field;
  }

  synchronized void unsubscribe(Subscription watcher) {
    Term trigger = watcher.trigger();
    Set<Subscription> alike = byTrigger.get(trigger);
    if (alike == null || !alike.remove(watcher)) {
      return;
    }
    if (alike.isEmpty()) {
      byTrigger.remove(trigger);
    }
    if (watcher.field != null && --requireNonNull(fields.get(watcher.field)).watchers == 0) {
      fields.remove(watcher.field);
    }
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
      concerned = all();
      concerned.forEach(watcher -> watcher.mark(0, Long.MAX_VALUE));
    }
    view = next;
    return concerned;
  }

  private Collection<Subscription> concernedBy(View before, View next) {
    if (byTrigger.isEmpty()) {
      return List.of();
    }
    long entries = next.position() - before.position();
    if (entries <= 1 && next.coverage().equals(before.coverage())) {
      if (entries == 0) {
        return List.of();
      }
      Change write = next.log().get(before.position());
      if (write != null && !write.relisted()) {
        Set<Subscription> found = new HashSet<>();
        find(write.previous(), found);
        find(write.next(), found);
        return found;
      }
    }
    return all();
  }

  private List<Subscription> all() {
    return byTrigger.values().stream().flatMap(Set::stream).toList();
  }

  private void find(@Nullable StoredObject object, Set<Subscription> found) {
    if (object == null) {
      return;
    }
    find(Subscription.ANY, object, found);
    find(new Term(Subscription.NAME, object.name()), object, found);
    find(new Term(Subscription.NAMESPACE, object.namespace()), object, found);
    for (Term label : object.labels()) {
      find(label, object, found);
    }
    fields.forEach(
        (field, watched) ->
            field.scalars(JsonValue.of(object.json())).stream()
                .map(JsonValue::text)
                .distinct()
                .forEach(value -> find(new Term(watched.key, value), object, found)));
  }

  private void find(Term trigger, StoredObject object, Set<Subscription> found) {
    for (Subscription watcher : byTrigger.getOrDefault(trigger, Set.of())) {
      if (watcher.maySelect(object)) {
        found.add(watcher);
      }
    }
  }
}
