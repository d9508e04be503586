package dev.kubeskim.jsonpath;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.JsonValue;

/** What a path finds: JSON, with the type that Go would give it. */
public record Value(JsonValue json, Type type) {
  /** Go's types. They decide what can be compared, and which columns take a value. */
  public enum Type {
    NIL,
    BOOL,
    /** A whole number in the object. */
    INT64,
    /** A whole number written in the path, or a byte of a string. No numeric column takes it. */
    INT,
    FLOAT64,
    STRING,
    SLICE,
    MAP
  }

  static Value of(JsonValue json) {
    return new Value(json, typeOf(json));
  }

  static Value parse(String json) {
    return of(JsonValue.of(json.getBytes(UTF_8)));
  }

  static Value ofInt(long number) {
    return new Value(JsonValue.of(Long.toString(number).getBytes(UTF_8)), Type.INT);
  }

  private static Type typeOf(JsonValue json) {
    if (json.isObject()) {
      return Type.MAP;
    } else if (json.isString()) {
      return Type.STRING;
    } else if (json.isArray()) {
      return Type.SLICE;
    } else if (json.isBoolean()) {
      return Type.BOOL;
    } else if (json.isNull()) {
      return Type.NIL;
    }
    return isInt64(json.toString()) ? Type.INT64 : Type.FLOAT64;
  }

  /** Whether a decimal number has no point or exponent, and fits in 64 bits. */
  static boolean isInt64(String number) {
    if (number.indexOf('.') >= 0 || number.indexOf('e') >= 0 || number.indexOf('E') >= 0) {
      return false;
    }
    try {
      Long.parseLong(number);
      return true;
    } catch (NumberFormatException e) {
      return false;
    }
  }

  /** The value of an {@link Type#INT64} or an {@link Type#INT}. */
  public long asLong() {
    return Long.parseLong(json.toString());
  }

  /** The value of any number. */
  public double asDouble() {
    double number = Double.parseDouble(json.toString());
    // No apiserver stores a number beyond a double's range, and JSON could not print infinity.
    return Math.max(-Double.MAX_VALUE, Math.min(number, Double.MAX_VALUE));
  }

  /** The content of a string, in UTF-8. */
  byte[] bytes() {
    return json.text().getBytes(UTF_8);
  }
}
