package dev.kubeskim.json;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A cursor for text that has field paths in it: path lists, columns, sort keys and selectors. */
public final class PathReader {
  public static final int MAX_STEPS = 32;
  public static final int MAX_PATHS = 128;

  private static final Set<String> STRING_MAPS = Set.of("labels", "annotations");

  private final String text;
  private int at;

  public PathReader(String text) {
    this.text = text;
  }

  /** Reads comma-separated items, with any spaces around them. */
  public static <T> List<T> list(String text, Function<PathReader, T> item) {
    PathReader reader = new PathReader(text);
    List<T> items = new ArrayList<>();
    do {
      if (items.size() == MAX_PATHS) {
        throw new SyntaxException("over the limit of " + MAX_PATHS + " field paths");
      }
      reader.skipSpaces();
      items.add(item.apply(reader));
      reader.skipSpaces();
    } while (reader.take(","));
    reader.expectEnd();
    return List.copyOf(items);
  }

  /**
   * Reads a path, and stops at the first character that cannot continue it. A label or an
   * annotation is a string, so the dots after {@code metadata.labels.} are part of one key.
   */
  public FieldPath path() {
    List<FieldPath.Step> steps = new ArrayList<>();
    take(".");
    if (!atQuotedKey()) {
      steps.add(new FieldPath.Step(bareKey(), null));
    }
    while (true) {
      if (steps.size() > MAX_STEPS) {
        throw new SyntaxException("a field path is over the limit of " + MAX_STEPS + " steps");
      }
      if (take(".")) {
        if (!atQuotedKey()) {
          steps.add(new FieldPath.Step(isStringMap(steps) ? dottedKey() : bareKey(), null));
        }
      } else if (take("[")) {
        bracket(steps);
      } else {
        checkEndsAtString(steps);
        return new FieldPath(steps);
      }
    }
  }

  /** Whether the steps lead to the object's own labels or annotations. */
  private static boolean isStringMap(List<FieldPath.Step> steps) {
    return steps.size() == 2
        && steps.get(0).key().name().equals("metadata")
        && STRING_MAPS.contains(steps.get(1).key().name());
  }

  private static void checkEndsAtString(List<FieldPath.Step> steps) {
    if (steps.size() > 2
        && isStringMap(steps.subList(0, 2))
        && (steps.size() > 3 || steps.get(2).pick() != null)) {
      throw new SyntaxException(
          Json.cite(new FieldPath(steps).toString())
              + " goes below a label or an annotation, which is a string; write the whole key, as"
              + " in metadata.labels['example.com/tier']");
    }
  }

  private void bracket(List<FieldPath.Step> steps) {
    if (take("*]")) {
      return;
    }
    boolean quoted = atQuote();
    String word = quoted ? quoted() : bare();
    if (quoted && take("]")) {
      steps.add(new FieldPath.Step(new Key(word), null));
      return;
    }
    int last = steps.size() - 1;
    if (word.isEmpty() || last < 0 || steps.get(last).pick() != null || !take("=")) {
      throw expected("['key'], [*] or one [field=value]");
    }
    String value = atQuote() ? quoted() : pickedValue();
    if (!take("]")) {
      throw expected("]");
    }
    FieldPath.Pick pick = new FieldPath.Pick(new Key(word), value);
    steps.set(last, new FieldPath.Step(steps.get(last).key(), pick));
  }

  private String pickedValue() {
    int start = at;
    while (!atEnd() && "[]=,'\"".indexOf(text.charAt(at)) < 0) {
      at++;
    }
    return text.substring(start, at);
  }

  private Key bareKey() {
    String key = bare();
    if (key.isEmpty()) {
      throw expected("a field name");
    }
    return new Key(key);
  }

  private Key dottedKey() {
    StringBuilder key = new StringBuilder(bareKey().name());
    while (!sees(".[") && take(".")) {
      key.append('.').append(bareKey().name());
    }
    return new Key(key.toString());
  }

  private String bare() {
    StringBuilder word = new StringBuilder();
    while (!atEnd()) {
      if (take("\\.")) {
        word.append('.');
      } else if (isBare(text.charAt(at))) {
        word.append(next());
      } else {
        break;
      }
    }
    return word.toString();
  }

  private String quoted() {
    String quote = String.valueOf(next());
    StringBuilder word = new StringBuilder();
    while (!take(quote)) {
      take("\\");
      if (atEnd()) {
        throw expected("a closing " + quote);
      }
      word.append(next());
    }
    return word.toString();
  }

  /** Reads {@code name:} if that comes next, and returns the name. */
  public @Nullable String alias() {
    int start = at;
    String name = bare();
    if (!name.isEmpty() && take(":")) {
      return name;
    }
    at = start;
    return null;
  }

  static boolean isBare(String key) {
    for (int i = 0; i < key.length(); i++) {
      if (!isBare(key.charAt(i))) {
        return false;
      }
    }
    return !key.isEmpty();
  }

  private static boolean isBare(char c) {
    return Character.isLetterOrDigit(c) || c == '_' || c == '-' || c == '/';
  }

  private boolean atQuote() {
    return sees("'") || sees("\"");
  }

  private boolean atQuotedKey() {
    return sees("['") || sees("[\"");
  }

  public void skipSpaces() {
    while (!atEnd() && Character.isWhitespace(text.charAt(at))) {
      at++;
    }
  }

  public boolean sees(String token) {
    return text.startsWith(token, at);
  }

  /** Moves past the token if it comes next. */
  public boolean take(String token) {
    boolean seen = sees(token);
    at += seen ? token.length() : 0;
    return seen;
  }

  public char next() {
    return text.charAt(at++);
  }

  public boolean atEnd() {
    return at == text.length();
  }

  void expectEnd() {
    if (!atEnd()) {
      throw expected("the end of the field path");
    }
  }

  public SyntaxException expected(String what) {
    String found = atEnd() ? "the end" : Json.cite(text.substring(at));
    return new SyntaxException(
        "expected " + what + " but found " + found + " in " + Json.cite(text));
  }
}
