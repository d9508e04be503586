package dev.kubeskim.selector;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.Quantity;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.SortedSet;

/**
 * One term of a {@link FieldSelector}. Through an array it holds if it does for any element, and a
 * negation holds if its opposite does for none.
 *
 * <p>Its text is hashed into {@code continue} tokens, so it must be the same in every process and
 * release.
 */
public sealed interface Condition {
  FieldPath path();

  boolean holds(List<JsonValue> values);

  /** Whether it tests the field for being, or for not being, this very text. */
  default boolean names(String value) {
    return false;
  }

  /** {@code path=value}, or its negation. Null and missing equal the empty value. */
  record Equality(FieldPath path, String value, boolean negated) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return negated != values.stream().anyMatch(found -> found.text().equals(value));
    }

    @Override
    public boolean names(String text) {
      return value.equals(text);
    }
  }

  /** {@code path in (a,b)}, or {@code notin}. Each value is compared as by {@link Equality}. */
  record OneOf(FieldPath path, SortedSet<String> choices, boolean negated) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return negated != values.stream().anyMatch(found -> choices.contains(found.text()));
    }

    @Override
    public boolean names(String value) {
      return choices.contains(value);
    }
  }

  /** {@code path~text}, in any letter case. */
  record Contains(FieldPath path, SearchText text) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return values.stream().map(JsonValue::text).anyMatch(text::isIn);
    }
  }

  /** The field is there and is not null. No selector can spell this; a gauge needs it. */
  record HasValue(FieldPath path) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return values.isEmpty() || !values.stream().allMatch(JsonValue::isNull);
    }
  }

  /** A comparison with a bare number, which only JSON numbers can meet. */
  record NumberBound(FieldPath path, Sign sign, BigDecimal bound) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return sign.holdsForAny(values.stream().map(JsonValue::number), bound);
    }
  }

  /** A comparison with an amount such as {@code 500Mi}, for quantities and numbers. */
  record QuantityBound(FieldPath path, Sign sign, BigDecimal bound) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return sign.holdsForAny(values.stream().map(Quantity::of), bound);
    }
  }

  /** A comparison with an RFC 3339 time. */
  record TimeBound(FieldPath path, Sign sign, Instant bound) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return sign.holdsForAny(values.stream().map(JsonValue::time), bound);
    }
  }

  /** A comparison with {@code now+14d}. By itself it holds for all that it may at some time. */
  record RelativeBound(FieldPath path, Sign sign, Duration fromNow) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return values.stream().anyMatch(value -> value.time() != null);
    }

    Condition at(Instant now) {
      return new TimeBound(path, sign, now.plus(fromNow));
    }
  }
}
