package dev.kubeskim.selector;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.PathReader;
import dev.kubeskim.json.Quantity;
import dev.kubeskim.json.SyntaxException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the terms of a field selector. */
final class FieldParser {
  private static final Pattern NOW = Pattern.compile("now(?:([+-])((?:\\d{1,9}[dhms]){1,4}))?");
  private static final Pattern SPAN = Pattern.compile("(\\d+)(.)");
  private static final Map<String, Long> SECONDS =
      Map.of("d", 86_400L, "h", 3600L, "m", 60L, "s", 1L);

  private final PathReader reader;

  FieldParser(String text) {
    this.reader = new PathReader(text);
  }

  List<Condition> conditions() {
    List<Condition> conditions = new ArrayList<>();
    while (!reader.atEnd()) {
      // The apiserver passes over empty terms.
      if (!reader.take(",")) {
        LabelSelector.checkRoomForTerm(conditions);
        conditions.add(condition(reader.path()));
      }
    }
    return List.copyOf(conditions);
  }

  private Condition condition(FieldPath path) {
    boolean negated = reader.take("!=");
    if (negated || reader.take("==") || reader.take("=")) {
      return new Condition.Equality(path, value(""), negated);
    }
    if (reader.take("~")) {
      return new Condition.Contains(path, new SearchText(value("")));
    }
    for (Sign sign : Sign.values()) {
      if (reader.take(sign.symbol)) {
        return comparison(path, sign, value(""));
      }
    }
    if (reader.take(" ")) {
      reader.skipSpaces();
      negated = reader.take("notin");
      if (negated || reader.take("in")) {
        return new Condition.OneOf(path, choices(), negated);
      }
      throw reader.expected("in or notin, the only operators that follow a space,");
    }
    throw reader.expected("one of =, ==, !=, <, <=, >, >=, ~, in, notin");
  }

  private static Condition comparison(FieldPath path, Sign sign, String text) {
    // In a URL's query, a plus that is not encoded arrives as a space.
    String bound = text.replace(' ', '+');
    BigDecimal number = JsonValue.number(bound);
    if (number != null) {
      return new Condition.NumberBound(path, sign, number);
    }
    BigDecimal amount = Quantity.parse(bound);
    if (amount != null) {
      return new Condition.QuantityBound(path, sign, amount);
    }
    Instant time = JsonValue.time(bound);
    if (time != null) {
      return new Condition.TimeBound(path, sign, time);
    }
    Matcher now = NOW.matcher(bound);
    if (now.matches()) {
      Duration span = span(requireNonNullElse(now.group(2), ""));
      return new Condition.RelativeBound(
          path, sign, "-".equals(now.group(1)) ? span.negated() : span);
    }
    throw new SyntaxException(
        sign.symbol
            + " needs a number, a quantity like 500Mi, or a time like 2030-01-31T00:00:00Z, now,"
            + " now-90m or now+14d, not "
            + Json.cite(text));
  }

  private static Duration span(String text) {
    return Duration.ofSeconds(
        SPAN.matcher(text)
            .results()
            .mapToLong(
                part -> Long.parseLong(part.group(1)) * requireNonNull(SECONDS.get(part.group(2))))
            .sum());
  }

  private SortedSet<String> choices() {
    reader.skipSpaces();
    boolean isOpen = reader.take("(");
    reader.skipSpaces();
    if (!isOpen || reader.sees(")")) {
      throw reader.expected("one or more values in parentheses");
    }
    SortedSet<String> choices = new TreeSet<>();
    do {
      choices.add(value(")").strip());
    } while (reader.take(","));
    if (!reader.take(")")) {
      throw reader.expected(")");
    }
    if (!reader.atEnd() && !reader.sees(",")) {
      throw reader.expected("a comma after )");
    }
    return Collections.unmodifiableSortedSet(choices);
  }

  /** Reads up to a comma, or to the {@code closer} if that is not empty. */
  private String value(String closer) {
    StringBuilder value = new StringBuilder();
    while (!reader.atEnd() && !seesEnd(closer)) {
      if (reader.take("\\")) {
        if (!reader.sees("\\") && !reader.sees("=") && !seesEnd(closer)) {
          throw reader.expected(("one of \\ , = " + closer).strip() + " after a backslash");
        }
      } else if (reader.sees("=")) {
        throw reader.expected("a backslash before = in a value");
      }
      value.append(reader.next());
    }
    return value.toString();
  }

  private boolean seesEnd(String closer) {
    return reader.sees(",") || (!closer.isEmpty() && reader.sees(closer));
  }
}
