package dev.kubeskim.selector;

import dev.kubeskim.json.SyntaxException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A parsed label selector: every requirement must hold. */
public record LabelSelector(List<Requirement> requirements) {
  public static final LabelSelector EVERYTHING = new LabelSelector(List.of());

  /** The most terms in a label or field selector. */
  public static final int MAX_TERMS = 64;

  /** How a label is tested. {@code =} and {@code !=} are sets of one. */
  public enum Operator {
    IN,
    NOT_IN,
    EXISTS,
    ABSENT,
    GREATER,
    LESS
  }

  /** One term. For {@code <} and {@code >} the one value is an integer. */
  public record Requirement(String key, Operator operator, Set<String> values) {
    /** Whether a label with this value, or without one, meets the requirement. */
    public boolean accepts(@Nullable String value) {
      return switch (operator) {
        case IN -> value != null && values.contains(value);
        case NOT_IN -> value == null || !values.contains(value);
        case EXISTS -> value != null;
        case ABSENT -> value == null;
        case GREATER -> compare(value) > 0;
        case LESS -> compare(value) < 0;
      };
    }

    /** Whether the other accepts whatever this does. False where that is hard to tell. */
    private boolean implies(Requirement other) {
      return key.equals(other.key)
          && switch (operator) {
            case IN -> values.stream().allMatch(other::accepts);
            case ABSENT -> other.accepts(null);
            case NOT_IN -> other.operator == Operator.NOT_IN && values.containsAll(other.values);
            case EXISTS, GREATER, LESS -> other.operator == Operator.EXISTS || equals(other);
          };
    }

    private int compare(@Nullable String value) {
      Long number = value == null ? null : integer(value);
      return number == null ? 0 : Long.compare(number, Long.parseLong(values.iterator().next()));
    }
  }

  /** Parses with the apiserver's grammar and verdicts, or throws {@code SyntaxException}. */
  public static LabelSelector parse(String text) {
    return text.isEmpty() ? EVERYTHING : new LabelSelector(new LabelParser(text).requirements());
  }

  public boolean matches(Labels labels) {
    for (int i = 0; i < requirements.size(); i++) {
      Requirement requirement = requirements.get(i);
      if (!requirement.accepts(labels.label(requirement.key()))) {
        return false;
      }
    }
    return true;
  }

  /** Whether the other is sure to match whatever this does. */
  public boolean implies(LabelSelector other) {
    return other.requirements.stream()
        .allMatch(wanted -> requirements.stream().anyMatch(own -> own.implies(wanted)));
  }

  static @Nullable Long integer(String text) {
    if (text.isEmpty() || !Character.isDigit(text.charAt(text.length() - 1))) {
      return null;
    }
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      return null;
    }
  }

  static void checkRoomForTerm(List<?> terms) {
    if (terms.size() == MAX_TERMS) {
      throw new SyntaxException("over the limit of " + MAX_TERMS + " terms");
    }
  }
}
