package dev.kubeskim.json;

/** Finds where things end in compact JSON, without recursion. */
final class Scan {
  private Scan() {}

  /** The offset after the string whose opening quote is at {@code start}. */
  static int string(byte[] json, int start) {
    int at = start + 1;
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
