package dev.kubeskim.selector;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.selector.LabelSelector.Operator;
import dev.kubeskim.selector.LabelSelector.Requirement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Reads a label selector as the apiserver does, quirks included: {@code in} and {@code notin} are
 * also keys and values, {@code ()} is the set of the empty value, and {@code (a,,)} is malformed.
 */
final class LabelParser {
  private static final String END = "";
  private static final String SYMBOLS = "=!(),<>";
  private static final String SPACES = " \t\r\n";
  private static final Pattern PREFIX =
      Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");

  private final String text;
  private int at;
  private String token = END;

  LabelParser(String text) {
    this.text = text;
    advance();
  }

  List<Requirement> requirements() {
    List<Requirement> requirements = new ArrayList<>();
    if (!token.equals(END)) {
      do {
        LabelSelector.checkRoomForTerm(requirements);
        requirements.add(requirement());
      } while (take(","));
      expect(END, "',' or the end");
    }
    return List.copyOf(requirements);
  }

  private Requirement requirement() {
    boolean negated = take("!");
    String key = key();
    if (negated || atEndOfTerm()) {
      return new Requirement(key, negated ? Operator.ABSENT : Operator.EXISTS, Set.of());
    }
    if (take("=") || take("==")) {
      return new Requirement(key, Operator.IN, Set.of(exactValue()));
    }
    if (take("!=")) {
      return new Requirement(key, Operator.NOT_IN, Set.of(exactValue()));
    }
    if (take("in")) {
      return new Requirement(key, Operator.IN, values());
    }
    if (take("notin")) {
      return new Requirement(key, Operator.NOT_IN, values());
    }
    if (take(">")) {
      return new Requirement(key, Operator.GREATER, Set.of(integer()));
    }
    expect("<", "one of in, notin, =, ==, !=, >, <");
    return new Requirement(key, Operator.LESS, Set.of(integer()));
  }

  private Set<String> values() {
    expect("(", "'('");
    if (take(")")) {
      return Set.of("");
    }
    Set<String> values = new HashSet<>();
    while (true) {
      if (!token.equals(",")) {
        values.add(value());
        if (take(")")) {
          return values;
        }
      }
      expect(",", "',' or ')'");
      if (values.isEmpty() || token.equals(")") || token.equals(",")) {
        values.add("");
      }
      if (take(")")) {
        return values;
      }
      take(",");
    }
  }

  private String key() {
    String key = word("a label key");
    int slash = key.indexOf('/');
    boolean prefixed =
        slash < 0 || (slash <= 253 && PREFIX.matcher(key).region(0, slash).matches());
    if (!prefixed || !isName(key.substring(slash + 1))) {
      throw new SyntaxException(Json.cite(key) + " is not a valid label key");
    }
    return key;
  }

  private String exactValue() {
    return atEndOfTerm() ? "" : value();
  }

  private String value() {
    String value = word("a label value");
    if (!isName(value)) {
      throw new SyntaxException(Json.cite(value) + " is not a valid label value");
    }
    return value;
  }

  private String integer() {
    String value = exactValue();
    if (LabelSelector.integer(value) == null) {
      throw new SyntaxException("< and > need an integer, not " + Json.cite(value));
    }
    return value;
  }

  private static boolean isName(String name) {
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      boolean isInside = i > 0 && i < name.length() - 1;
      if (!(c < 0x80 && Character.isLetterOrDigit(c)) && !(isInside && "-_.".indexOf(c) >= 0)) {
        return false;
      }
    }
    return !name.isEmpty() && name.length() <= 63;
  }

  private String word(String what) {
    String word = token;
    if (word.equals(END) || SYMBOLS.indexOf(word.charAt(0)) >= 0) {
      throw expected(what);
    }
    advance();
    return word;
  }

  private boolean atEndOfTerm() {
    return token.equals(END) || token.equals(",");
  }

  private void expect(String wanted, String description) {
    if (!take(wanted)) {
      throw expected(description);
    }
  }

  private SyntaxException expected(String what) {
    String found = token.equals(END) ? "the end" : Json.cite(token);
    return new SyntaxException("expected " + what + " but found " + found);
  }

  private boolean take(String wanted) {
    boolean seen = token.equals(wanted);
    if (seen) {
      advance();
    }
    return seen;
  }

  private void advance() {
    while (sees(SPACES)) {
      at++;
    }
    int start = at;
    if (sees(SYMBOLS)) {
      at += text.startsWith("==", at) || text.startsWith("!=", at) ? 2 : 1;
    } else {
      while (at < text.length() && !sees(SYMBOLS) && !sees(SPACES)) {
        at++;
      }
    }
    token = text.substring(start, at);
  }

  private boolean sees(String characters) {
    return at < text.length() && characters.indexOf(text.charAt(at)) >= 0;
  }
}
