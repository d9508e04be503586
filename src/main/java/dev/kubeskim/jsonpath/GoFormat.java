package dev.kubeskim.jsonpath;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.util.Locale;

/** Prints values as client-go does. */
public final class GoFormat {
  private GoFormat() {}

  /** A scalar as Go's {@code fmt} prints it, and a map or a list as Go's JSON. */
  public static String text(Value value) {
    return switch (value.type()) {
      case NIL -> "<no value>";
      case BOOL, INT, INT64, STRING -> value.json().text();
      case FLOAT64 -> decimal(value.asDouble(), -4, 6, 2);
      case SLICE, MAP -> withGoEscapes(value.json().toString());
    };
  }

  /** A number as Go writes it in JSON. */
  public static String jsonNumber(double number) {
    return decimal(number, -6, 21, 1);
  }

  /** The fewest digits that tell the number apart, with an exponent outside the given range. */
  private static String decimal(double number, int plainFrom, int plainBelow, int exponentDigits) {
    String sign = Math.copySign(1, number) < 0 ? "-" : "";
    // Before Java 19, Double.toString sometimes gives more digits than that.
    BigDecimal digits =
        new BigDecimal(NumberOutput.toString(Math.abs(number), true)).stripTrailingZeros();
    int exponent = digits.precision() - digits.scale() - 1;
    if (exponent >= plainFrom && exponent < plainBelow) {
      return sign + digits.toPlainString();
    }
    String power = Integer.toString(Math.abs(exponent));
    return sign
        + digits.scaleByPowerOfTen(-exponent).toPlainString()
        + (exponent < 0 ? "e-" : "e+")
        + "0".repeat(Math.max(0, exponentDigits - power.length()))
        + power;
  }

  /** Keys and numbers are as the apiserver wrote them, so only the escapes differ from Go's. */
  private static String withGoEscapes(String json) {
    StringBuilder out = new StringBuilder(json.length());
    for (int at = 0; at < json.length(); ) {
      char c = json.charAt(at);
      int end = c != '\\' ? at + 1 : json.charAt(at + 1) == 'u' ? at + 6 : at + 2;
      if (c == '\\') {
        out.append(json.substring(at, end).toLowerCase(Locale.ROOT));
      } else if (c == '<' || c == '>' || c == '&') {
        out.append("\\u00").append(Integer.toHexString(c));
      } else if (c == 0x2028 || c == 0x2029) {
        out.append("\\u").append(Integer.toHexString(c));
      } else {
        out.append(c);
      }
      at = end;
    }
    return out.toString();
  }
}
