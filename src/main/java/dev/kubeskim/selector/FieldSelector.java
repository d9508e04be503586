package dev.kubeskim.selector;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.PathReader;
import dev.kubeskim.json.SyntaxException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A parsed field selector: the apiserver's syntax on any field, with {@code <} and {@code >}. */
public record FieldSelector(List<Condition> conditions) {
  public static final FieldSelector EVERYTHING = new FieldSelector(List.of());

  /** One term. Through an array it holds if it does for any element. */
  public sealed interface Condition {
    FieldPath path();

    boolean holds(List<JsonValue> values);
  }

  /** {@code path=value}, or its negation. Null and missing equal the empty value. */
  public record Equality(FieldPath path, String value, boolean negated) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return negated != values.stream().anyMatch(found -> found.text().equals(value));
    }
  }

  /** {@code path<number} with sign -1, or {@code path>number} with sign 1. */
  record NumberBound(FieldPath path, int sign, BigDecimal bound) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return anyBeyond(values.stream().map(JsonValue::number), sign, bound);
    }
  }

  /** As {@link NumberBound}, for RFC 3339 times. */
  record TimeBound(FieldPath path, int sign, Instant bound) implements Condition {
    @Override
    public boolean holds(List<JsonValue> values) {
      return anyBeyond(values.stream().map(JsonValue::time), sign, bound);
    }
  }

  private static <T extends Comparable<T>> boolean anyBeyond(
      Stream<@Nullable T> values, int sign, T bound) {
    return values.anyMatch(
        value -> value != null && Integer.signum(value.compareTo(bound)) == sign);
  }

  /** Parses a selector, or throws {@link SyntaxException}. */
  public static FieldSelector parse(String text) {
    PathReader reader = new PathReader(text);
    List<Condition> conditions = new ArrayList<>();
    while (!reader.atEnd()) {
      // The apiserver passes over empty terms.
      if (!reader.take(",")) {
        LabelSelector.checkRoomForTerm(conditions);
        conditions.add(condition(reader));
      }
    }
    return new FieldSelector(List.copyOf(conditions));
  }

  private static Condition condition(PathReader reader) {
    FieldPath path = reader.path();
    boolean negated = reader.take("!=");
    if (negated || reader.take("==") || reader.take("=")) {
      return new Equality(path, value(reader), negated);
    }
    int sign = reader.take("<") ? -1 : reader.take(">") ? 1 : 0;
    if (sign == 0 || reader.sees("=")) {
      throw reader.expected("one of =, ==, !=, <, > and then a value");
    }
    String bound = value(reader);
    BigDecimal number = JsonValue.number(bound);
    if (number != null) {
      return new NumberBound(path, sign, number);
    }
    Instant time = JsonValue.time(bound);
    if (time != null) {
      return new TimeBound(path, sign, time);
    }
    throw new SyntaxException(
        "< and > need a number or a time like 2030-01-31T00:00:00Z, not " + Json.cite(bound));
  }

  private static String value(PathReader reader) {
    StringBuilder value = new StringBuilder();
    while (!reader.atEnd() && !reader.sees(",")) {
      if (reader.take("\\")) {
        if (!reader.sees("\\") && !reader.sees(",") && !reader.sees("=")) {
          throw reader.expected("one of \\ , = after a backslash");
        }
      } else if (reader.sees("=")) {
        throw reader.expected("a backslash before = in a value");
      }
      value.append(reader.next());
    }
    return value.toString();
  }

  public boolean matches(byte[] object) {
    for (int i = 0; i < conditions.size(); i++) {
      Condition condition = conditions.get(i);
      if (!condition.holds(condition.path().scalars(JsonValue.of(object)))) {
        return false;
      }
    }
    return true;
  }

  /**
   * The value that the selector requires the field to equal, if it does. Of several it is the
   * least, by which the apiserver authorizes, since it sorts a selector's terms.
   */
  public @Nullable String required(FieldPath path) {
    String least = null;
    for (Condition condition : conditions) {
      if (condition instanceof Equality equality
          && !equality.negated()
          && equality.path().equals(path)
          && (least == null || equality.value().compareTo(least) < 0)) {
        least = equality.value();
      }
    }
    return least;
  }

  /** Whether the other is sure to match whatever this does, since this has all its terms. */
  public boolean implies(FieldSelector other) {
    return conditions.containsAll(other.conditions);
  }

  /** Whether the apiserver's grammar has all its operators. */
  public boolean isOfEqualities() {
    return conditions.stream().allMatch(Equality.class::isInstance);
  }

  /** This selector, with the field also required to equal the value. */
  public FieldSelector and(FieldPath path, String value) {
    List<Condition> more = new ArrayList<>(conditions);
    more.add(new Equality(path, value, false));
    return new FieldSelector(List.copyOf(more));
  }
}
