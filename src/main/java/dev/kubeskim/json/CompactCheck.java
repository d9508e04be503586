package dev.kubeskim.json;

/**
 * Recognizes the compact JSON that an apiserver usually writes, which then needs no rewriting. That
 * spares about a fifth of the CPU of a first sync. It knows only the common part of the grammar:
 * whatever has white space, an exponent, a character beyond ASCII or an unusual escape, or is very
 * deep, is for a real parser to judge.
 */
final class CompactCheck {
  /** An offset at which nothing can be read. */
  private static final int FAILED = Integer.MAX_VALUE - 1;

  private final byte[] json;

  private CompactCheck(byte[] json) {
    this.json = json;
  }

  /** True only if the bytes are one value of compact JSON. */
  static boolean passes(byte[] json) {
    return new CompactCheck(json).document() == json.length;
  }

  /** This and the following give the offset after what they read, or else {@link #FAILED}. */
  private int document() {
    // A bit for each open bracket, which is set if that is an object's. The innermost is lowest.
    long objects = 0;
    int depth = 0;
    for (int at = 0; at != FAILED; at = (objects & 1) != 0 ? key(at + 1) : at + 1) {
      int first = byteAt(at);
      if (first == '{' || first == '[') {
        if (++depth == Long.SIZE) {
          break;
        }
        objects = (objects << 1) | (first == '{' ? 1 : 0);
        if (byteAt(at + 1) != closing(objects)) {
          continue;
        }
        at++;
      } else {
        at = first == '"' ? string(at) : scalar(at);
      }
      for (; depth > 0 && byteAt(at) == closing(objects); objects >>>= 1, depth--) {
        at++;
      }
      if (depth == 0) {
        return at;
      } else if (byteAt(at) != ',') {
        break;
      }
    }
    return FAILED;
  }

  private static char closing(long objects) {
    return (objects & 1) != 0 ? '}' : ']';
  }

  /** With its colon. */
  private int key(int start) {
    int colon = byteAt(start) == '"' ? string(start) : FAILED;
    return byteAt(colon) == ':' ? colon + 1 : FAILED;
  }

  private int string(int start) {
    int at = Scan.plainText(json, start + 1);
    while (byteAt(at) == '\\' && "\"\\nrt".indexOf(byteAt(at + 1)) >= 0) {
      at = Scan.plainText(json, at + 2);
    }
    return byteAt(at) == '"' ? at + 1 : FAILED;
  }

  private int scalar(int start) {
    return switch (byteAt(start)) {
      case 't' -> word(start, "true");
      case 'f' -> word(start, "false");
      case 'n' -> word(start, "null");
      case '-' -> number(start + 1);
      default -> number(start);
    };
  }

  private int word(int start, String word) {
    for (int i = 0; i < word.length(); i++) {
      if (byteAt(start + i) != word.charAt(i)) {
        return FAILED;
      }
    }
    return start + word.length();
  }

  private int number(int start) {
    int at = byteAt(start) == '0' ? start + 1 : digits(start);
    return byteAt(at) == '.' ? digits(at + 1) : at;
  }

  private int digits(int start) {
    int at = start;
    while (byteAt(at) >= '0' && byteAt(at) <= '9') {
      at++;
    }
    return at == start ? FAILED : at;
  }

  /** Zero beyond the end, which is no part of any JSON. */
  private int byteAt(int at) {
    return at < json.length ? json[at] : 0;
  }
}
