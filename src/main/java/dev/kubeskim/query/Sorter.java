package dev.kubeskim.query;

import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.request.SortKey;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorts objects by {@code sortBy}. */
final class Sorter {
  /** A value to sort by. Numbers come before times, and times before any other text. */
  private record Value(@Nullable BigDecimal number, @Nullable Instant time, String text) {}

  private record Sortable(StoredObject object, @Nullable Value value) {}

  private static final Comparator<Value> ASCENDING =
      Comparator.comparing(Value::number, Comparator.nullsLast(Comparator.naturalOrder()))
          .thenComparing(Value::time, Comparator.nullsLast(Comparator.naturalOrder()))
          .thenComparing(Value::text);

  private Sorter() {}

  /** Sorts with missing values last in either direction. Ties stay in the order given. */
  static List<StoredObject> sort(Iterable<StoredObject> objects, List<SortKey> keys) {
    List<StoredObject> sorted = new ArrayList<>();
    objects.forEach(sorted::add);
    // The sort is stable, so sorting by the last key first leaves the first key in charge. Only one
    // key's values are held at a time.
    for (int i = keys.size() - 1; i >= 0; i--) {
      SortKey key = keys.get(i);
      Comparator<Value> order = key.descending() ? ASCENDING.reversed() : ASCENDING;
      sorted =
          sorted.stream()
              .map(object -> new Sortable(object, valueOf(object, key)))
              .sorted(Comparator.comparing(Sortable::value, Comparator.nullsLast(order)))
              .map(Sortable::object)
              .toList();
    }
    return sorted;
  }

  /** Through an array, the first value that is there. */
  private static @Nullable Value valueOf(StoredObject object, SortKey key) {
    for (JsonValue value : key.path().scalars(JsonValue.of(object.json()))) {
      if (!value.isNull()) {
        BigDecimal number = value.number();
        Instant time = value.time();
        return new Value(number, time, number == null && time == null ? value.text() : "");
      }
    }
    return null;
  }
}
