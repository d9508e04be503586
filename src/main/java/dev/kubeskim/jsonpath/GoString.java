package dev.kubeskim.jsonpath;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import java.io.ByteArrayOutputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the escapes of a Go string literal. */
final class GoString {
  private static final String LETTERS = "abfnrtv\\";
  private static final String MEANINGS = "\007\b\f\n\r\t\013\\";
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\(?:x(?<hex>\\p{XDigit}{2})|(?<octal>[0-3][0-7]{2})"
              + "|(?<point>u\\p{XDigit}{4}|U00\\p{XDigit}{6})|(?<other>.?))");

  private GoString() {}

  /** The text that stood between two such quotes, or a {@link SyntaxException}. */
  static String unescape(String content, char quote) {
    // Hexadecimal and octal escapes are bytes, and several of them can make one character.
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Matcher escape = ESCAPE.matcher(content);
    int at = 0;
    for (; escape.find(); at = escape.end()) {
      bytes.writeBytes(plain(content.substring(at, escape.start()), quote));
      if (escape.group("hex") != null) {
        bytes.write(Integer.parseInt(escape.group("hex"), 16));
      } else if (escape.group("octal") != null) {
        bytes.write(Integer.parseInt(escape.group("octal"), 8));
      } else {
        bytes.writeBytes(Character.toString(character(escape, quote)).getBytes(UTF_8));
      }
    }
    bytes.writeBytes(plain(content.substring(at), quote));
    return bytes.toString(UTF_8);
  }

  private static byte[] plain(String text, char quote) {
    if (text.indexOf(quote) >= 0) {
      throw new SyntaxException("a quote inside quotes has no backslash of its own");
    }
    return text.getBytes(UTF_8);
  }

  private static int character(Matcher escape, char quote) {
    String other = escape.group("other");
    if (other == null) {
      int point = Integer.parseInt(escape.group("point").substring(1), 16);
      if (Character.isValidCodePoint(point) && Character.getType(point) != Character.SURROGATE) {
        return point;
      }
    } else if (!other.isEmpty() && (LETTERS + quote).contains(other)) {
      return (MEANINGS + quote).charAt((LETTERS + quote).indexOf(other));
    }
    throw new SyntaxException(Json.cite(escape.group()) + " is not an escape");
  }
}
