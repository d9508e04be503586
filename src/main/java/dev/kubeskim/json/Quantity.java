package dev.kubeskim.json;

import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Kubernetes' notation for amounts, as in {@code 100m}, {@code 1.5Gi} and {@code 1e3}. */
public final class Quantity {
  private static final Pattern FORM =
      Pattern.compile(
          "([+-]?(?:\\d++\\.?\\d*+|\\.\\d++))(?:([KMGTPE])i|([numkMGTPE])|[eE][+-]?\\d{1,9})?");

  /** In steps of a thousand, with the unit itself as the space. */
  private static final String DECIMAL = "num kMGTPE";

  private static final String BINARY = " KMGTPE";

  private Quantity() {}

  /** The amount that a string or a number stands for, if it is a quantity. */
  public static @Nullable BigDecimal of(JsonValue value) {
    return value.isString() ? parse(value.text()) : value.number();
  }

  /** The amount that the text stands for, if it is a quantity. */
  public static @Nullable BigDecimal parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    String binary = parts.group(2);
    String decimal = parts.group(3);
    if (binary == null && decimal == null) {
      return JsonValue.number(text);
    }
    BigDecimal number = JsonValue.number(parts.group(1));
    if (number == null) {
      return null;
    }
    return binary != null
        ? number.multiply(BigDecimal.valueOf(1L << (10 * BINARY.indexOf(binary))))
        : number.scaleByPowerOfTen(3 * (DECIMAL.indexOf(decimal) - DECIMAL.indexOf(' ')));
  }
}
