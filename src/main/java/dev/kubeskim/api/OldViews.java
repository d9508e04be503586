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
  private final long maxBytes = Runtime.getRuntime().maxMemory() / 4;

  /** Each store's views, oldest first. Those of equal churn have one snapshot, and one entry. */
  private final Map<Store, NavigableMap<View, Set<Exchange>>> readers = new HashMap<>();

  synchronized void add(List<View> views, Exchange reader) {
    boolean anyNew = false;
    for (View view : views) {
      Set<Exchange> ofView = of(view.store()).computeIfAbsent(view, unused -> new HashSet<>());
      anyNew |= ofView.isEmpty();
      ofView.add(reader);
    }
    if (anyNew) {
      cutOffExcess();
    }
  }

  synchronized void remove(List<View> views, Exchange reader) {
    for (View view : views) {
      of(view.store())
          .computeIfPresent(
              view,
              (unused, ofView) -> {
                ofView.remove(reader);
                return ofView.isEmpty() ? null : ofView;
              });
    }
  }

  private NavigableMap<View, Set<Exchange>> of(Store store) {
    return readers.computeIfAbsent(store, unused -> new TreeMap<>(comparingLong(View::churn)));
  }

  /** It takes from the store whose views cost the most, so a busy one harms no other's readers. */
  synchronized void cutOffExcess() {
    long excess = readers.values().stream().mapToLong(OldViews::unsharedBytes).sum() - maxBytes;
    if (excess <= 0) {
      return;
    }
    NavigableMap<View, Set<Exchange>> views =
        Collections.max(readers.values(), comparingLong(OldViews::unsharedBytes));
    while (excess > 0 && !views.isEmpty()) {
      Map.Entry<View, Set<Exchange>> oldest = views.pollFirstEntry();
      excess -= unsharedBytes(oldest.getKey(), views);
      for (Exchange reader : oldest.getValue()) {
        reader.context().runOnContext(unused -> reader.disconnect());
      }
    }
  }

  private static long unsharedBytes(NavigableMap<View, Set<Exchange>> views) {
    return views.keySet().stream().mapToLong(view -> unsharedBytes(view, views)).sum();
  }

  private static long unsharedBytes(View view, NavigableMap<View, Set<Exchange>> others) {
    View next = others.higherKey(view);
    return view.bytesNotIn(next != null ? next : view.store().view());
  }
}
