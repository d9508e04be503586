package dev.kubeskim.jsonpath;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.Key;
import dev.kubeskim.json.SyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a path into steps. It accepts exactly what client-go does, because a path that does not
 * parse changes which columns a Table has.
 *
 * <p>The dialect has no grammar of nested parts. A bracket is cut out at its first closing mark,
 * and the pieces inside are parsed as paths of their own. So {@code ['a.b']} means {@code .a.b},
 * and brackets cannot nest more than a few deep.
 */
final class Parser {
  private static final String ENDS_A_NAME = " \t\r\n.,[]$@{}";
  private static final Pattern QUOTED_KEY = Pattern.compile("'([^']*+)'");
  private static final Pattern SLICE =
      Pattern.compile("(-?\\d++)?(?<range>:(-?\\d++)?(?::(-?\\d++)?)?)?");
  private static final Pattern COMPARISON =
      Pattern.compile("([^!<>=]++)([!<>=]+)(.+)", Pattern.DOTALL);
  private static final Pattern DECIMAL = Pattern.compile("[+-]?(?:\\d++\\.?\\d*+|\\.\\d++)");

  /** The path with the brace that closes it. */
  private final String text;

  private int at;

  private Parser(String path) {
    this.text = path + "}";
  }

  /** The steps of each action, of which there is at least one. Text between them is left out. */
  static List<List<Step>> actions(String path) {
    Parser parser = new Parser(path);
    List<List<Step>> actions = new ArrayList<>();
    do {
      actions.add(parser.action());
      parser.at = parser.text.indexOf('{', parser.at) + 1;
    } while (parser.at > 0);
    return actions;
  }

  private static List<Step> piece(String path) {
    return actions(path).get(0);
  }

  private List<Step> action() {
    List<Step> steps = new ArrayList<>();
    while (!take("}")) {
      int c = peek();
      if (take("..")) {
        descent(steps);
      } else if (take(".")) {
        steps.add(field());
      } else if (take("[?(")) {
        steps.add(filter());
      } else if (take("[")) {
        steps.addAll(bracket());
      } else if (c == ' ' || c == '@' || c == '$') {
        at++;
      } else if (c == '"' || c == '\'') {
        steps.add(quoted());
      } else if (c == '+' || c == '-' || Character.isDigit(c)) {
        steps.add(number());
      } else if (startsAName(c)) {
        steps.add(word());
      } else {
        throw new SyntaxException("unexpected " + Json.cite(Character.toString(c)));
      }
    }
    return steps;
  }

  private void descent(List<Step> steps) {
    if (!steps.isEmpty() && steps.get(steps.size() - 1) instanceof Step.Descent) {
      throw new SyntaxException(".. comes twice in a row");
    }
    steps.add(new Step.Descent());
    if (startsAName(peek())) {
      steps.add(field());
    }
  }

  private Step field() {
    int start = at;
    while (ENDS_A_NAME.indexOf(peek()) < 0) {
      at += peek() == '\\' ? 2 : 1;
    }
    String name = text.substring(start, at);
    return name.equals("*") ? new Step.Wildcard() : new Step.Field(new Key(name.replace("\\", "")));
  }

  private Step word() {
    int start = at;
    while (ENDS_A_NAME.indexOf(peek()) < 0) {
      at++;
    }
    String word = text.substring(start, at);
    return word.equals("true") || word.equals("false")
        ? new Step.Literal(Value.parse(word))
        : new Step.Word(word);
  }

  private Step number() {
    int start = at++;
    while (peek() == '.' || Character.isDigit(peek())) {
      at++;
    }
    String number = text.substring(start, at);
    if (!DECIMAL.matcher(number).matches() || Double.isInfinite(Double.parseDouble(number))) {
      throw new SyntaxException(Json.cite(number) + " is not a number");
    }
    return new Step.Literal(
        Value.isInt64(number)
            ? Value.ofInt(Long.parseLong(number))
            : Value.parse(Double.toString(Double.parseDouble(number))));
  }

  private Step quoted() {
    char quote = nextInLine();
    int start = at;
    skipPast(quote);
    String content = GoString.unescape(text.substring(start, at - 1), quote);
    return new Step.Literal(Value.parse(Json.quote(content)));
  }

  /** Any backslash protects a quote after it, even a backslash that is itself escaped. */
  private void skipPast(char quote) {
    char c;
    do {
      c = nextInLine();
    } while (c != quote || text.charAt(at - 2) == '\\');
  }

  private List<Step> bracket() {
    StringBuilder content = new StringBuilder();
    for (char c = nextInLine(); c != ']'; c = nextInLine()) {
      content.append(c);
    }
    String inside = content.toString();
    if (inside.contains(",")) {
      Stream<String> branches = Stream.of(inside.split(",", -1)).map(Parser::withoutSpaces);
      return List.of(new Step.Union(branches.map(branch -> piece("[" + branch + "]")).toList()));
    }
    Matcher key = QUOTED_KEY.matcher(inside);
    return key.matches() ? piece("." + key.group(1)) : List.of(slice(inside));
  }

  private static String withoutSpaces(String branch) {
    return branch.replaceAll("\\A ++|(?<! ) ++\\z", "");
  }

  private static Step slice(String inside) {
    Matcher slice = SLICE.matcher(inside.equals("*") ? ":" : inside);
    if (!slice.matches()) {
      throw new SyntaxException(Json.cite(inside) + " is not an index, a range or a 'key'");
    }
    long start = bound(slice.group(1), 0);
    if (slice.group("range") == null) {
      return Step.Slice.at(start);
    }
    Long end = slice.group(3) == null ? null : bound(slice.group(3), 0);
    return new Step.Slice(start, end, bound(slice.group(4), 1));
  }

  private static long bound(@Nullable String digits, long otherwise) {
    if (digits != null && !Value.isInt64(digits)) {
      throw new SyntaxException("the index " + Json.cite(digits) + " is too large");
    }
    return digits == null ? otherwise : Long.parseLong(digits);
  }

  private Step filter() {
    int start = at;
    // Only a filter's first quoted text can hold a parenthesis.
    boolean quoteSeen = false;
    for (char c = nextInLine(); c != ')'; c = nextInLine()) {
      if (!quoteSeen && (c == '"' || c == '\'')) {
        quoteSeen = true;
        skipPast(c);
      }
    }
    String condition = text.substring(start, at - 1);
    if (!take("]")) {
      throw new SyntaxException("a filter's first ) is not followed by ]");
    }
    Matcher sides = COMPARISON.matcher(condition);
    return sides.matches()
        ? new Step.Filter(piece(sides.group(1)), Operator.of(sides.group(2)), piece(sides.group(3)))
        : new Step.Exists(piece(condition));
  }

  private static boolean startsAName(int c) {
    return c == '_' || Character.isLetterOrDigit(c);
  }

  private boolean take(String token) {
    boolean seen = text.startsWith(token, at);
    at += seen ? token.length() : 0;
    return seen;
  }

  private int peek() {
    if (at >= text.length()) {
      throw new SyntaxException("it ends in the middle of a bracket, a quote or an escape");
    }
    return text.codePointAt(at);
  }

  private char nextInLine() {
    if (peek() == '\n') {
      throw new SyntaxException("a line ends in the middle of a bracket or a quote");
    }
    return text.charAt(at++);
  }
}
