package dev.kubeskim.selector;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.selector.Condition.Equality;
import dev.kubeskim.selector.Condition.RelativeBound;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A parsed field selector: the apiserver's syntax on any field, with more operators. */
public record FieldSelector(List<Condition> conditions) {
  public static final FieldSelector EVERYTHING = new FieldSelector(List.of());

  /** Parses a selector, or throws {@link SyntaxException}. */
  public static FieldSelector parse(String text) {
    return new FieldSelector(new FieldParser(text).conditions());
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

  /** The values among which an {@code in} requires the field to be, if there is one. */
  public @Nullable Set<String> choices(FieldPath path) {
    for (Condition condition : conditions) {
      if (condition instanceof Condition.OneOf term
          && !term.negated()
          && term.path().equals(path)) {
        return term.choices();
      }
    }
    return null;
  }

  /** Whether the other is sure to match whatever this does, since this has all its terms. */
  public boolean implies(FieldSelector other) {
    return conditions.containsAll(other.conditions);
  }

  /** Whether the apiserver's grammar has all its operators. */
  public boolean isOfEqualities() {
    return conditions.stream().allMatch(Equality.class::isInstance);
  }

  /** Whether it has {@code now}, and so must be made definite by {@link #at}. */
  public boolean dependsOnTime() {
    for (int i = 0; i < conditions.size(); i++) {
      if (conditions.get(i) instanceof RelativeBound) {
        return true;
      }
    }
    return false;
  }

  /** The selector as it is at one moment. */
  public FieldSelector at(Instant now) {
    return new FieldSelector(
        conditions.stream()
            .map(each -> each instanceof RelativeBound relative ? relative.at(now) : each)
            .toList());
  }

  /** The first moment, from now on, at which time may move the object in or out of the selector. */
  public Instant nextChange(byte[] object, Instant now) {
    Instant first = Instant.MAX;
    for (Condition condition : conditions) {
      if (condition instanceof RelativeBound relative) {
        for (JsonValue value : relative.path().scalars(JsonValue.of(object))) {
          Instant time = value.time();
          Instant passed = time == null ? Instant.MAX : time.minus(relative.fromNow());
          first = passed.isBefore(first) && !passed.isBefore(now) ? passed : first;
        }
      }
    }
    return first;
  }

  /** This selector, with one more term. */
  public FieldSelector and(Condition term) {
    List<Condition> more = new ArrayList<>(conditions);
    more.add(term);
    return new FieldSelector(List.copyOf(more));
  }
}
