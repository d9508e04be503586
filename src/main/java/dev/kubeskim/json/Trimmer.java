package dev.kubeskim.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * One pass over a compact JSON object that copies either what a {@link PathSet} names or all the
 * rest. It recurses once for each step of a path, and never for the depth of the object.
 */
final class Trimmer {
  private static final byte[] NULL = "null".getBytes(UTF_8);

  private final byte[] in;
  private final boolean keeping;
  private byte[] out;
  private int read;
  private int written;

  Trimmer(byte[] in, boolean keeping) {
    this.in = in;
    this.keeping = keeping;
    this.out = new byte[keeping ? Math.min(in.length, 512) : in.length];
  }

  byte[] trim(PathSet paths) {
    object(paths);
    return Arrays.copyOf(out, written);
  }

  /** Each of these three consumes one value, and says whether a path ended inside it. */
  private boolean object(PathSet paths) {
    boolean found = false;
    copy(read + 1);
    while (in[read] != '}') {
      int colon = Scan.string(in, read);
      PathSet rest = paths.member(in, read, colon);
      if (rest == null || rest.isWhole()) {
        int end = Scan.value(in, colon + 1);
        found |= rest != null;
        if (keeping == (rest != null)) {
          separate();
          copy(end);
        }
        read = end;
      } else {
        int before = written;
        separate();
        copy(colon + 1);
        if (in[read] == '[' ? array(rest) : element(rest)) {
          found = true;
        } else if (keeping) {
          written = before;
        }
      }
      read = Scan.next(in, read);
    }
    copy(read + 1);
    return found;
  }

  private boolean array(PathSet paths) {
    boolean found = false;
    int depth = 0;
    do {
      switch (in[read]) {
        case '[' -> {
          depth++;
          separate();
          copy(read + 1);
        }
        case ']' -> {
          depth--;
          copy(read + 1);
        }
        case ',' -> read++;
        default -> found |= element(paths);
      }
    } while (depth > 0);
    return found;
  }

  private boolean element(PathSet paths) {
    PathSet applies = paths.element(in, read);
    if (applies == null) {
      read = Scan.value(in, read);
      return false;
    }
    separate();
    if (in[read] == '{' && !applies.isWhole()) {
      return object(applies);
    }
    int end = Scan.value(in, read);
    if (keeping && !applies.isWhole()) {
      write(NULL, 0, NULL.length);
      read = end;
    } else {
      copy(end);
    }
    return applies.isWhole();
  }

  private void separate() {
    byte last = out[written - 1];
    if (last != '{' && last != '[' && last != ':') {
      reserve(1);
      out[written++] = ',';
    }
  }

  private void copy(int end) {
    write(in, read, end - read);
    read = end;
  }

  private void write(byte[] bytes, int start, int length) {
    reserve(length);
    System.arraycopy(bytes, start, out, written, length);
    written += length;
  }

  private void reserve(int length) {
    if (written + length > out.length) {
      out = Arrays.copyOf(out, Math.max(written + length, 2 * out.length));
    }
  }
}
