package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.FieldColumn;
import dev.kubeskim.cache.Interruption;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Document;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Quantity;
import java.math.BigDecimal;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A value to sort by. Numbers and quantities come before times, and times before any other text.
 *
 * @param whole the value, if {@code text} is only its beginning
 */
record SortValue(
    @Nullable BigDecimal number,
    @Nullable Instant time,
    @Nullable String text,
    @Nullable JsonValue whole) {
  /** Longer text is read again where this much of it ties. Copies could double the cache. */
  private static final int KEPT_LENGTH = 64;

  private static final SortValue MISSING = new SortValue(null, null, null, null);

  /** Reads the value at a path, for a column. */
  record Reader(FieldPath path) implements FieldColumn.Reader<SortValue> {
    private static final int OWN_BYTES = 112;

    @Override
    public SortValue read(StoredObject object) {
      return of(path, object);
    }

    @Override
    public int heapBytes(SortValue value) {
      if (value.whole != null) {
        // It refers to all of its object.
        return Integer.MAX_VALUE;
      }
      return OWN_BYTES
          + (value.text == null ? 0 : 2 * value.text.length())
          + (value.number == null ? 0 : value.number.precision());
    }
  }

  static SortValue of(FieldPath path, Document row) {
    JsonValue value = path.first(JsonValue.of(row.json()));
    if (value.isNull()) {
      return MISSING;
    }
    String text = value.text();
    BigDecimal number = Quantity.of(value);
    Instant time = number == null && value.isString() ? JsonValue.time(text) : null;
    if (number != null || time != null) {
      return new SortValue(number, time, null, null);
    }
    return text.length() > KEPT_LENGTH
        ? new SortValue(null, null, text.substring(0, KEPT_LENGTH), value)
        : new SortValue(null, null, text, null);
  }

  /** Missing values come last in either direction. */
  static int compare(SortValue first, SortValue second, boolean descending) {
    if (first.isMissing() || second.isMissing()) {
      return Boolean.compare(first.isMissing(), second.isMissing());
    }
    return descending ? ascending(second, first) : ascending(first, second);
  }

  private static int ascending(SortValue a, SortValue b) {
    if (a.number != null || b.number != null) {
      return a.number == null ? 1 : b.number == null ? -1 : a.number.compareTo(b.number);
    }
    if (a.time != null || b.time != null) {
      return a.time == null ? 1 : b.time == null ? -1 : a.time.compareTo(b.time);
    }
    int order = requireNonNull(a.text).compareTo(requireNonNull(b.text));
    return order != 0 ? order : a.wholeText().compareTo(b.wholeText());
  }

  /** The most of its object that a comparison may have to read again. */
  long unreadBytes(Document object) {
    return whole == null ? 0 : object.json().length;
  }

  private boolean isMissing() {
    return number == null && time == null && text == null;
  }

  private String wholeText() {
    Interruption.check();
    return whole == null ? requireNonNull(text) : whole.text();
  }
}
