package dev.kubeskim.json;

import java.util.Arrays;
import java.util.function.Consumer;

/**
 * A compact JSON document that is to be searched many times. One pass notes where each long value
 * ends, so that a later search steps over it without reading it. Without that, a search at every
 * level of a deep document would read the innermost bytes once for each level.
 *
 * <p>It is for one thread.
 */
public final class Outline {
  /** A shorter value is as quickly read again as looked up. */
  private static final int LONG = 64;

  private final byte[] json;
  private int[] starts = new int[32];
  private int[] ends = new int[32];
  private int count;
  private long steps;

  /** Wraps compact JSON, which the caller must not change afterwards. */
  public Outline(byte[] compact) {
    this.json = compact;
    // Until a value closes, its place in `ends` holds the number of the value that it lies in.
    int open = -1;
    for (int at = 0; at < json.length; ) {
      byte b = json[at];
      if (b == '"') {
        int end = Scan.string(json, at);
        if (end - at >= LONG) {
          note(at, end);
        }
        at = end;
        continue;
      }
      if (b == '{' || b == '[') {
        note(at, open);
        open = count - 1;
      } else if (b == '}' || b == ']') {
        int closed = open;
        open = ends[closed];
        ends[closed] = at + 1;
        if (at + 1 - starts[closed] < LONG) {
          count = closed;
        }
      }
      at++;
    }
  }

  private void note(int start, int end) {
    if (count == starts.length) {
      starts = Arrays.copyOf(starts, 2 * count);
      ends = Arrays.copyOf(ends, 2 * count);
    }
    starts[count] = start;
    ends[count++] = end;
  }

  /** The document's size in bytes. */
  public int length() {
    return json.length;
  }

  /** How many keys and values all searches so far have stepped over: a measure of their work. */
  public long steps() {
    return steps;
  }

  /** The value with this {@link JsonValue#start}. The document itself is at 0. */
  public JsonValue at(int start) {
    return new JsonValue(json, start);
  }

  /** Whether the value is a part of this document. */
  public boolean holds(JsonValue value) {
    return value.isIn(json);
  }

  /** As {@link JsonValue#get(Key)}, for a part of this document. */
  public JsonValue get(JsonValue object, Key key) {
    if (object.isObject()) {
      for (int at = object.start() + 1; json[at] != '}'; ) {
        int colon = end(at);
        if (key.isAt(json, at, colon)) {
          return at(colon + 1);
        }
        at = Scan.next(json, end(colon + 1));
      }
    }
    return JsonValue.MISSING;
  }

  /** Visits an object's values or an array's elements, in order. Anything else has none. */
  public void forEachChild(JsonValue parent, Consumer<JsonValue> visitor) {
    if (parent.isObject() || parent.isArray()) {
      for (int at = parent.start() + 1; json[at] != '}' && json[at] != ']'; ) {
        int child = parent.isObject() ? end(at) + 1 : at;
        visitor.accept(at(child));
        at = Scan.next(json, end(child));
      }
    }
  }

  /** Visits the values at every depth inside an object or an array, each before its own parts. */
  public void forEachDescendant(JsonValue ancestor, Consumer<JsonValue> visitor) {
    int last = ancestor.isObject() || ancestor.isArray() ? end(ancestor.start()) : 0;
    for (int at = ancestor.start() + 1; at < last; ) {
      switch (json[at]) {
        case ',', ':', '}', ']' -> at++;
        case '{', '[' -> {
          steps++;
          visitor.accept(at(at++));
        }
        default -> {
          int end = end(at);
          if (json[end] != ':') {
            visitor.accept(at(at));
          }
          at = end;
        }
      }
    }
  }

  private int end(int start) {
    steps++;
    int noted = Arrays.binarySearch(starts, 0, count, start);
    return noted >= 0 ? ends[noted] : Scan.value(json, start);
  }
}
