package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonParseException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a stream of JSON objects, which arrives in chunks, into compact values. It only counts
 * brackets, and has each value checked once that is whole. So it never waits for bytes, and holds
 * no buffer between values.
 */
public final class JsonSplitter {
  private static final Pattern ITEMS_KEY = Pattern.compile("[{,]\\s*\"items\"\\s*:\\s*\\z");
  private static final int KEY_BYTES = 64;

  /** The start of a value whose end has not arrived. */
  private static final class Part extends ByteArrayOutputStream {
    void add(byte[] chunk, int from, int to) throws IOException {
      if (count + to - from > Json.MAX_VALUE_BYTES) {
        throw new JsonParseException("a value is over " + Json.MAX_VALUE_BYTES + " bytes");
      }
      write(chunk, from, to - from);
    }

    boolean endsWithItemsKey() {
      int length = Math.min(count, KEY_BYTES);
      return ITEMS_KEY.matcher(new String(buf, count - length, length, ISO_8859_1)).find();
    }

    byte[] compact() throws IOException {
      return Json.compact(buf, 0, count);
    }
  }

  private final Consumer<byte[]> objects;
  private final @Nullable Consumer<byte[]> items;

  private @Nullable Part part;

  /** While among a list's items, the part of the list that came before them. */
  private @Nullable Part list;

  private boolean expectsItem;
  private int depth;
  private boolean inString;
  private boolean escaped;

  /** For objects that follow one another, as a watch's events do. */
  public JsonSplitter(Consumer<byte[]> objects) {
    this(objects, null);
  }

  /**
   * For lists. The elements of {@code items} are given one by one, and then the list without them.
   * Only a key that is spelled oddly, as with an escape, leaves them in the list.
   */
  public JsonSplitter(Consumer<byte[]> objects, @Nullable Consumer<byte[]> items) {
    this.objects = objects;
    this.items = items;
  }

  /** Passes on each value that ends in this chunk. */
  public void read(byte[] chunk) throws IOException {
    int from = 0;
    for (int at = 0; at < chunk.length; at++) {
      byte next = chunk[at];
      if (inString) {
        inString = escaped || next != '"';
        escaped = !escaped && next == '\\';
        at = inString && !escaped ? Scan.plainText(chunk, at + 1) - 1 : at;
      } else if (next == ' ' || next == '\n' || next == '\r' || next == '\t') {
        from = depth == 0 ? at + 1 : from;
      } else if (depth == 0 && next != '{') {
        throw new JsonParseException("not a JSON object");
      } else if (items != null && list != null && depth == 2 && (next == ',' || next == ']')) {
        if (expectsItem || next == ',') {
          items.accept(take(chunk, from, at));
        }
        from = next == ',' ? at + 1 : at;
        if (next == ']') {
          part = list;
          list = null;
          depth--;
        }
      } else if (items != null && list == null && depth == 1 && next == '[') {
        if (hold(chunk, from, at).endsWithItemsKey()) {
          list = hold(chunk, at, at + 1);
          part = null;
          expectsItem = false;
        }
        from = list == null ? at : at + 1;
        depth++;
      } else {
        expectsItem = true;
        inString = next == '"';
        depth += next == '{' || next == '[' ? 1 : next == '}' || next == ']' ? -1 : 0;
        if (depth == 1 && list != null) {
          throw new JsonParseException("the items are not an array");
        }
        if (depth == 0) {
          objects.accept(take(chunk, from, at + 1));
          from = at + 1;
        }
      }
    }
    if (from < chunk.length) {
      part = hold(chunk, from, chunk.length);
    }
  }

  /** Throws if the stream has ended in the middle of an object. */
  public void end() throws IOException {
    if (depth > 0) {
      throw new JsonParseException("unexpected end of input");
    }
  }

  private Part hold(byte[] chunk, int from, int to) throws IOException {
    Part held = part != null ? part : new Part();
    held.add(chunk, from, to);
    part = held;
    return held;
  }

  private byte[] take(byte[] chunk, int from, int to) throws IOException {
    byte[] value = part == null ? Json.compact(chunk, from, to) : hold(chunk, from, to).compact();
    part = null;
    return value;
  }
}
