package dev.kubeskim.api;

import static java.util.Comparator.comparingLong;

import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * The views that long lists and the initial events of watches are being read from. A view costs
 * nothing until writes replace its objects. When they cost too much, the oldest readers are cut
 * off.
 */
final class OldViews {
  private final long maxBytes;

  /** Each store's views, oldest first. Those of equal churn have one snapshot, and one entry. */
  private final Map<Store, NavigableMap<View, Set<Runnable>>> readers = new HashMap<>();

  OldViews(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** A reader is known by how to cut it off, which is run under the lock. */
  synchronized void add(List<View> views, Runnable cutOff) {
    boolean anyNew = false;
    for (View view : views) {
      Set<Runnable> ofView = of(view.store()).computeIfAbsent(view, unused -> new HashSet<>());
      anyNew |= ofView.isEmpty();
      ofView.add(cutOff);
    }
    if (anyNew) {
      cutOffExcess();
    }
  }

  synchronized void remove(List<View> views, Runnable cutOff) {
    for (View view : views) {
      of(view.store())
          .computeIfPresent(
              view,
              (unused, ofView) -> {
                ofView.remove(cutOff);
                return ofView.isEmpty() ? null : ofView;
              });
    }
  }

  private NavigableMap<View, Set<Runnable>> of(Store store) {
    return readers.computeIfAbsent(store, unused -> new TreeMap<>(comparingLong(View::churn)));
  }

  /** It takes from the store whose views cost the most, so a busy one harms no other's readers. */
  synchronized void cutOffExcess() {
    Map<Store, Long> costs = new HashMap<>();
    readers.forEach((store, views) -> costs.put(store, unsharedBytes(views)));
    while (costs.values().stream().mapToLong(Long::longValue).sum() > maxBytes) {
      Store costliest = Collections.max(costs.entrySet(), Map.Entry.comparingByValue()).getKey();
      NavigableMap<View, Set<Runnable>> views = of(costliest);
      Map.Entry<View, Set<Runnable>> oldest = views.pollFirstEntry();
      oldest.getValue().forEach(Runnable::run);
      if (views.isEmpty()) {
        costs.remove(costliest);
      } else {
        costs.merge(costliest, -unsharedBytes(oldest.getKey(), views), Long::sum);
      }
    }
  }

  private static long unsharedBytes(NavigableMap<View, Set<Runnable>> views) {
    return views.keySet().stream().mapToLong(view -> unsharedBytes(view, views)).sum();
  }

  private static long unsharedBytes(View view, NavigableMap<View, Set<Runnable>> others) {
    View next = others.higherKey(view);
    return view.bytesNotIn(next != null ? next : view.store().view());
  }
}
