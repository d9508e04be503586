package dev.kubeskim.query;

import dev.kubeskim.cache.Interruption;
import dev.kubeskim.json.Document;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Quantity;
import dev.kubeskim.request.SortKey;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorts objects, or the rows of groups, by {@code sortBy}. */
final class Sorter {
  /** Longer text is read again where this much of it ties. Copies could double the cache. */
  private static final int KEPT_LENGTH = 64;

  /**
   * A value to sort by. Numbers and quantities come before times, and times before any other text.
   *
   * @param whole the value, if {@code text} is only its beginning
   */
  private record Value(
      @Nullable BigDecimal number, @Nullable Instant time, String text, @Nullable JsonValue whole) {

    String wholeText() {
      Interruption.check();
      return whole == null ? text : whole.text();
    }
  }

  private record Sortable<T>(T object, @Nullable Value value) {}

  private static final Comparator<Value> ASCENDING =
      Comparator.comparing(Value::number, Comparator.nullsLast(Comparator.naturalOrder()))
          .thenComparing(Value::time, Comparator.nullsLast(Comparator.naturalOrder()))
          .thenComparing(Value::text)
          .thenComparing(Value::wholeText);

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
    Comparator<Value> direction = key.descending() ? ASCENDING.reversed() : ASCENDING;
    Comparator<Sortable<T>> order =
        Comparator.comparing(Sortable::value, Comparator.nullsLast(direction));
    List<Sortable<T>> tie = new ArrayList<>(to - from);
    for (T object : objects.subList(from, to)) {
      Interruption.check();
      tie.add(new Sortable<>(object, valueOf(key.path().first(JsonValue.of(object.json())))));
    }
    tie.sort(order);
    for (int i = 0; i < tie.size(); i++) {
      objects.set(from + i, tie.get(i).object());
      if (i > 0 && order.compare(tie.get(i - 1), tie.get(i)) != 0) {
        tiesWithNext.clear(from + i - 1);
      }
    }
  }

  private static @Nullable Value valueOf(JsonValue value) {
    if (value.isNull()) {
      return null;
    }
    String text = value.text();
    BigDecimal number = value.isString() ? Quantity.parse(text) : value.number();
    Instant time = number == null && value.isString() ? JsonValue.time(text) : null;
    if (number != null || time != null) {
      return new Value(number, time, "", null);
    }
    return text.length() > KEPT_LENGTH
        ? new Value(null, null, text.substring(0, KEPT_LENGTH), value)
        : new Value(null, null, text, null);
  }
}
