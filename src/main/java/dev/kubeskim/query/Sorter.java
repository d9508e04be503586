package dev.kubeskim.query;

import dev.kubeskim.cache.Interruption;
import dev.kubeskim.json.Document;
import dev.kubeskim.request.SortKey;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/** Sorts objects, or the rows of groups, by {@code sortBy}. */
final class Sorter {
  private record Sortable<T>(T object, SortValue value) {}

  private Sorter() {}

  /** Sorts with missing values last in either direction. Ties stay in the order given. */
  static <T extends Document> void sort(List<T> sorted, List<SortKey> keys) {
    // A key is read only for the objects that all earlier keys have left tied.
    BitSet tiesWithNext = new BitSet();
    tiesWithNext.set(0, Math.max(0, sorted.size() - 1));
    for (SortKey key : keys) {
      for (int from = tiesWithNext.nextSetBit(0); from >= 0; ) {
        int to = tiesWithNext.nextClearBit(from) + 1;
        sortTie(sorted, from, to, key, tiesWithNext);
        from = tiesWithNext.nextSetBit(to);
      }
    }
  }

  private static <T extends Document> void sortTie(
      List<T> objects, int from, int to, SortKey key, BitSet tiesWithNext) {
    Comparator<Sortable<T>> order = (a, b) -> SortValue.compare(a.value, b.value, key.descending());
    List<Sortable<T>> tie = new ArrayList<>(to - from);
    for (T object : objects.subList(from, to)) {
      Interruption.check();
      tie.add(new Sortable<>(object, SortValue.of(key.path(), object)));
    }
    tie.sort(order);
    for (int i = 0; i < tie.size(); i++) {
      objects.set(from + i, tie.get(i).object());
      if (i > 0 && order.compare(tie.get(i - 1), tie.get(i)) != 0) {
        tiesWithNext.clear(from + i - 1);
      }
    }
  }
}
