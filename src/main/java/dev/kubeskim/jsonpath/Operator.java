package dev.kubeskim.jsonpath;

import java.util.Arrays;

/** A filter's comparison. As in Go's templates, nothing is converted: 1 and 1.5 do not compare. */
enum Operator {
  EQUAL,
  NOT_EQUAL,
  LESS,
  AT_MOST,
  GREATER,
  AT_LEAST,
  /** Such as {@code =}. It parses, and fails once there is something to compare. */
  UNKNOWN;

  static Operator of(String symbol) {
    return switch (symbol) {
      case "==" -> EQUAL;
      case "!=" -> NOT_EQUAL;
      case "<" -> LESS;
      case "<=" -> AT_MOST;
      case ">" -> GREATER;
      case ">=" -> AT_LEAST;
      default -> UNKNOWN;
    };
  }

  /** Whether the two can be compared in this way. */
  boolean takes(Value a, Value b) {
    return this != UNKNOWN
        && switch (a.type()) {
          case INT, INT64 -> b.type() == Value.Type.INT || b.type() == Value.Type.INT64;
          case FLOAT64, STRING -> b.type() == a.type();
          case BOOL -> b.type() == Value.Type.BOOL && (this == EQUAL || this == NOT_EQUAL);
          case NIL, SLICE, MAP -> false;
        };
  }

  /** Compares two values that this operator {@link #takes}. */
  boolean holds(Value a, Value b) {
    int order =
        switch (a.type()) {
          case STRING -> Arrays.compareUnsigned(a.bytes(), b.bytes());
          case BOOL -> Boolean.compare(a.json().isTrue(), b.json().isTrue());
          // Adding zero makes -0.0 equal to 0.0.
          case FLOAT64 -> Double.compare(a.asDouble() + 0.0, b.asDouble() + 0.0);
          default -> Long.compare(a.asLong(), b.asLong());
        };
    return switch (this) {
      case EQUAL -> order == 0;
      case NOT_EQUAL -> order != 0;
      case LESS -> order < 0;
      case AT_MOST -> order <= 0;
      case GREATER -> order > 0;
      case AT_LEAST -> order >= 0;
      case UNKNOWN -> false;
    };
  }
}
