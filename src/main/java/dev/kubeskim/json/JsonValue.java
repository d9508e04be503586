package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A value inside compact JSON, read in place. What is missing is {@link #MISSING}, never null. */
public final class JsonValue {
  /** Stands for an absent value. It reads as JSON's null. */
  public static final JsonValue MISSING = of("null".getBytes(UTF_8));

  private static final int MAX_NUMBER_LENGTH = 400;

  private final byte[] json;
  private final int start;

  JsonValue(byte[] json, int start) {
    this.json = json;
    this.start = start;
  }

  /** Wraps compact JSON, which the caller must not change afterwards. */
  public static JsonValue of(byte[] compact) {
    return new JsonValue(compact, 0);
  }

  @SuppressWarnings("ReferenceEquality")
  public boolean exists() {
    return this != MISSING;
  }

  /** Whether this is null or missing. */
  public boolean isNull() {
    return json[start] == 'n';
  }

  public boolean isObject() {
    return json[start] == '{';
  }

  public boolean isArray() {
    return json[start] == '[';
  }

  public boolean isString() {
    return json[start] == '"';
  }

  public boolean isTrue() {
    return json[start] == 't';
  }

  public boolean isBoolean() {
    return json[start] == 't' || json[start] == 'f';
  }

  /** Whether this is an object, an array or a string with nothing in it. */
  public boolean isEmpty() {
    return isString() ? json[start + 1] == '"' : (isObject() || isArray()) && isClose(start + 1);
  }

  private boolean isClose(int at) {
    return json[at] == '}' || json[at] == ']';
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isIn(byte[] document) {
    return json == document;
  }

  /** The offset of the value's first byte in its document. */
  public int start() {
    return start;
  }

  /** The offset after the value's last byte in its document. */
  public int end() {
    return start == 0 ? json.length : Scan.value(json, start);
  }

  public JsonValue get(String key) {
    return get(new Key(key));
  }

  public JsonValue get(Key key) {
    if (isObject()) {
      for (int at = start + 1; json[at] != '}'; ) {
        int colon = Scan.string(json, at);
        if (key.isAt(json, at, colon)) {
          return new JsonValue(json, colon + 1);
        }
        at = Scan.next(json, Scan.value(json, colon + 1));
      }
    }
    return MISSING;
  }

  /** Visits an object's members in order. Anything else has none. */
  public void forEachMember(BiConsumer<String, JsonValue> visitor) {
    if (isObject()) {
      for (int at = start + 1; json[at] != '}'; ) {
        int value = Scan.string(json, at) + 1;
        visitor.accept(new JsonValue(json, at).text(), new JsonValue(json, value));
        at = Scan.next(json, Scan.value(json, value));
      }
    }
  }

  /** An array's elements, with those of nested arrays in their place. Anything else has none. */
  public List<JsonValue> elements() {
    List<JsonValue> elements = new ArrayList<>();
    for (int at = start + 1, depth = isArray() ? 1 : 0; depth > 0; ) {
      byte b = json[at];
      if (b == '[' || b == ']' || b == ',') {
        depth += b == '[' ? 1 : b == ']' ? -1 : 0;
        at++;
      } else {
        elements.add(new JsonValue(json, at));
        at = Scan.value(json, at);
      }
    }
    return elements;
  }

  /** The {@link #text} of each of the {@link #elements}. */
  public List<String> texts() {
    return elements().stream().map(JsonValue::text).toList();
  }

  /** A string's content, nothing for null or missing, and the JSON of anything else. */
  public String text() {
    if (!isString()) {
      return isNull() ? "" : toString();
    }
    int at = start + 1;
    for (; json[at] != '"'; at++) {
      if (json[at] == '\\') {
        return Json.unescape(json, start, end());
      }
    }
    return new String(json, start + 1, at - start - 1, UTF_8);
  }

  public @Nullable BigDecimal number() {
    byte first = json[start];
    return first == '-' || (first >= '0' && first <= '9') ? number(toString()) : null;
  }

  /** The text as a decimal number, if it is one. */
  public static @Nullable BigDecimal number(String text) {
    try {
      return text.length() > MAX_NUMBER_LENGTH ? null : new BigDecimal(text);
    } catch (NumberFormatException e) {
      return null;
    }
  }

  public @Nullable Instant time() {
    return isString() ? time(text()) : null;
  }

  /** The text as an RFC 3339 time, if it is one. */
  public static @Nullable Instant time(String text) {
    if (text.length() < 20 || text.charAt(4) != '-' || text.charAt(13) != ':') {
      return null;
    }
    try {
      return OffsetDateTime.parse(text).toInstant();
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  public byte[] bytes() {
    return Arrays.copyOfRange(json, start, end());
  }

  /** A copy of the whole document, with other compact JSON in this value's place. */
  public byte[] replacedBy(byte[] replacement) {
    int end = end();
    return ByteBuffer.allocate(json.length - (end - start) + replacement.length)
        .put(json, 0, start)
        .put(replacement)
        .put(json, end, json.length - end)
        .array();
  }

  /** The value as JSON. */
  @Override
  public String toString() {
    return new String(json, start, end() - start, UTF_8);
  }
}
