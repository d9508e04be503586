package dev.kubeskim.query;

import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.Batch;
import dev.kubeskim.cache.FieldColumn;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.request.SortKey;
import java.util.List;
import java.util.PriorityQueue;

/**
 * Finds the first objects of the order that {@link Sorter} would make, without sorting the rest. It
 * keeps the best so far in a heap, and passes over all objects with a worse value at once.
 */
final class Ranking {
  @SuppressWarnings("ArrayRecordComponent")
  private record Entry(SortValue[] values, int resource, StoredObject object) {}

  private final List<SortKey> keys;
  private final List<FieldColumn<SortValue>> columns;
  private final int places;
  private final Allowance allowance;
  private final PriorityQueue<Entry> worstFirst = new PriorityQueue<>((a, b) -> compare(b, a));
  private long seen;

  /** Prepares to rank once, with a column for each key. */
  Ranking(
      List<SortKey> keys, List<FieldColumn<SortValue>> columns, int places, Allowance allowance) {
    this.keys = keys;
    this.columns = columns;
    this.places = places;
    this.allowance = allowance;
  }

  /** The first so many of the matches, in order. */
  List<StoredObject> rank(Selection matches) {
    matches.forEachBatch(
        batch -> {
          seen += batch.size();
          columns.get(0).visit(batch, (value, slots) -> consider(value, batch, slots));
        });
    return worstFirst.stream().sorted(this::compare).map(Entry::object).toList();
  }

  /** How many matches there were. */
  long seen() {
    return seen;
  }

  private void consider(SortValue value, Batch batch, int slots) {
    if (worstFirst.size() == places) {
      Entry worst = worstFirst.element();
      allowance.spend(worst.values[0].unreadBytes(worst.object));
      if (SortValue.compare(value, worst.values[0], keys.get(0).descending()) > 0) {
        return;
      }
    }
    for (int left = slots; left != 0; left = Batch.rest(left)) {
      // With no further key, the later slots can only lose the same tie.
      if (!offer(entryOf(value, batch, Batch.first(left))) && keys.size() == 1) {
        return;
      }
    }
  }

  private Entry entryOf(SortValue first, Batch batch, int slot) {
    SortValue[] values = new SortValue[keys.size()];
    values[0] = first;
    for (int i = 1; i < values.length; i++) {
      values[i] = columns.get(i).valueAt(batch, slot);
    }
    return new Entry(values, batch.resource(), batch.object(slot));
  }

  /** Says whether it has a place for now. */
  private boolean offer(Entry entry) {
    if (worstFirst.size() == places) {
      if (compare(entry, worstFirst.element()) > 0) {
        return false;
      }
      worstFirst.remove();
    }
    return worstFirst.add(entry);
  }

  private int compare(Entry a, Entry b) {
    for (int i = 0; i < keys.size(); i++) {
      allowance.spend(
          Allowance.STEP + a.values[i].unreadBytes(a.object) + b.values[i].unreadBytes(b.object));
      int order = SortValue.compare(a.values[i], b.values[i], keys.get(i).descending());
      if (order != 0) {
        return order;
      }
    }
    return a.resource != b.resource
        ? Integer.compare(a.resource, b.resource)
        : StoredObject.KEY_ORDER.compare(a.object, b.object);
  }
}
