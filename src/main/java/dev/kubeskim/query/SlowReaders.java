package dev.kubeskim.query;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.memory.Reservation;
import jakarta.inject.Singleton;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * The views that long lists, queries at workers and initial events are read from. A view costs
 * nothing until writes replace its objects. When they cost too much, the oldest readers are cut
 * off.
 */
@Singleton
public final class SlowReaders {
  private final long maxBytes;
  private final ClientMemory.Loan loan;

  /** Each store's views, oldest first. Those of equal churn have one snapshot, and one entry. */
  private final Map<Store, NavigableMap<View, Set<Runnable>>> readers = new HashMap<>();

  SlowReaders(MemoryBudget budget, ClientMemory memory) {
    this.loan = memory.loan();
    this.maxBytes = budget.slowReaders();
  }

  /**
   * Notes that a response reads from the views at its client's pace.
   *
   * @param cutOff run under this lock, on any thread, if the views cost too much
   */
  public synchronized Reservation add(List<View> views, Runnable cutOff) {
    boolean anyNew = false;
    for (View view : views) {
      Set<Runnable> ofView =
          readers
              .computeIfAbsent(view.store(), unused -> new TreeMap<>(comparingLong(View::churn)))
              .computeIfAbsent(view, unused -> new HashSet<>());
      anyNew |= ofView.isEmpty();
      ofView.add(cutOff);
    }
    if (anyNew) {
      cutOffExcess();
    }
    return () -> views.forEach(view -> remove(view, cutOff));
  }

  private synchronized void remove(View view, Runnable cutOff) {
    NavigableMap<View, Set<Runnable>> views = readers.get(view.store());
    Set<Runnable> ofView = views == null ? null : views.get(view);
    if (views != null && ofView != null && ofView.remove(cutOff) && ofView.isEmpty()) {
      views.remove(view);
    }
  }

  /** It takes from the store whose views cost the most, so a busy one harms no other's readers. */
  public synchronized void cutOffExcess() {
    readers.values().removeIf(Map::isEmpty);
    Map<Store, Long> costs = new HashMap<>();
    readers.forEach((store, views) -> costs.put(store, unsharedBytes(views)));
    long allowed = Math.min(maxBytes, loan.room());
    while (sum(costs) > allowed) {
      Store costliest = Collections.max(costs.entrySet(), Map.Entry.comparingByValue()).getKey();
      NavigableMap<View, Set<Runnable>> views = requireNonNull(readers.get(costliest));
      Map.Entry<View, Set<Runnable>> oldest = views.pollFirstEntry();
      oldest.getValue().forEach(Runnable::run);
      if (views.isEmpty()) {
        costs.remove(costliest);
      } else {
        costs.merge(costliest, -unsharedBytes(oldest.getKey(), views), Long::sum);
      }
    }
    loan.set(sum(costs));
  }

  private static long sum(Map<Store, Long> costs) {
    return costs.values().stream().mapToLong(Long::longValue).sum();
  }

  private static long unsharedBytes(NavigableMap<View, Set<Runnable>> views) {
    return views.keySet().stream().mapToLong(view -> unsharedBytes(view, views)).sum();
  }

  private static long unsharedBytes(View view, NavigableMap<View, Set<Runnable>> others) {
    View next = others.higherKey(view);
    return view.bytesNotIn(next != null ? next : view.store().view());
  }
}
