package dev.kubeskim.json;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Finds where things end in compact JSON, without recursion. */
final class Scan {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101_0101_0101_0101L;

  private Scan() {}

  /** Zero if the word has no such byte; otherwise its lowest set bit is in the first of them. */
  private static long firstOf(long word, char wanted) {
    long zeroWhereEqual = word ^ (ONES * wanted);
    return (zeroWhereEqual - ONES) & ~zeroWhereEqual & (ONES << 7);
  }

  /**
   * The offset of the next byte that is not printable ASCII, or is a quote or a backslash, or else
   * the length. The bytes need not be JSON.
   */
  static int plainText(byte[] bytes, int start) {
    int at = start;
    for (; at + Long.BYTES <= bytes.length; at += Long.BYTES) {
      long word = (long) WORDS.get(bytes, at);
      long unprintable = ((word - ONES * ' ') | word) & (ONES << 7);
      long stops = unprintable | firstOf(word, '"') | firstOf(word, '\\');
      if (stops != 0) {
        return at + Long.numberOfTrailingZeros(stops) / Byte.SIZE;
      }
    }
    while (at < bytes.length && bytes[at] >= ' ' && bytes[at] != '"' && bytes[at] != '\\') {
      at++;
    }
    return at;
  }

  /** The offset after the string whose opening quote is at {@code start}. */
  static int string(byte[] json, int start) {
    int at = start + 1;
    // Most of a projection's time goes here, so eight bytes are passed at once where they can be.
    while (at + Long.BYTES <= json.length) {
      long word = (long) WORDS.get(json, at);
      long stops = firstOf(word, '"') | firstOf(word, '\\');
      if (stops != 0) {
        at += Long.numberOfTrailingZeros(stops) / Byte.SIZE;
        break;
      }
      at += Long.BYTES;
    }
    for (byte b = json[at]; b != '"'; b = json[at]) {
      at += b == '\\' ? 2 : 1;
    }
    return at + 1;
  }

  /** The offset after the value that begins at {@code start}. */
  static int value(byte[] json, int start) {
    byte first = json[start];
    if (first == '"') {
      return string(json, start);
    }
    int at = start + 1;
    if (first != '{' && first != '[') {
      while (at < json.length && json[at] != ',' && json[at] != '}' && json[at] != ']') {
        at++;
      }
      return at;
    }
    for (int depth = 1; depth > 0; ) {
      byte b = json[at];
      if (b == '"') {
        at = string(json, at);
        continue;
      }
      if (b == '{' || b == '[') {
        depth++;
      } else if (b == '}' || b == ']') {
        depth--;
      }
      at++;
    }
    return at;
  }

  /** Where the next member or element begins, or the closing bracket, given where one ended. */
  static int next(byte[] json, int end) {
    return json[end] == ',' ? end + 1 : end;
  }
}
