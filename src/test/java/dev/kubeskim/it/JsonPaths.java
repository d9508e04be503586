package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.MAPPER;
import static dev.kubeskim.testbed.Json.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Generates printer columns' paths, and specs for them to search.
 *
 * <p>Go visits a map's keys in random order, so the first result of {@code .*} or {@code ..} is
 * settled only where each map has one key. A <em>narrow</em> generator makes such maps, and only it
 * uses those two steps.
 */
record JsonPaths(Dice dice, boolean narrow) {
  private static final Pattern VISITS_KEYS = Pattern.compile("['.][.*]");
  private static final List<String> KEYS = List.of("a", "a", "a", "a", "b", "b", "x.y", "é", "");
  private static final List<String> SCALARS =
      words(
          """
          null null true false 0 1 1 2 -3 97 1.5 -0.25 1234567.5 0.00001234 1e-7 -1e21 9007199254740993
          'a' 'a' 'a' 'b' '' '1' 'é' '🚀' '\\uff21' 'a)b' 'a"b' '<&>\\u001f\\b\\u2028\\\\u00E9\\n'
          'null' '2001-02-03T04:05:06Z' '2001-02-03T4:05:06,5+24:00' '2001-02-03t04:05:06z'
          '2001-02-03T04:05+02:00' '2001-02-30T04:05:06Z' '0001-01-01T01:00:00+01:00'
          '1001-01-01T00:00:00Z'
          """);
  private static final List<String> LITERALS =
      words(
          """
          "a" "a" 'a' 'b' "" "1" 'é' "\\xc3\\xa9" '\\141' "\\U0001F680" '\\uff21' "a)b" 'a"b' "a\\"b"
          0 1 1 +2 -3 97 1.0 1.5 -.25 9007199254740993 99999999999999999999 true false null a
          """);
  private static final List<String> OPERATORS = words("== == == == != != < <= > >= = <>");
  private static final List<String> NOISE =
      words(". .. [ ] ( ) ? @ $ ' \" \\ , : * - + = ! < & | { } }{ 0 9 a _ é ٣ \t \n \r true end");

  private static List<String> words(String text) {
    return List.of(text.strip().split(text.endsWith("\n") ? "\\s+" : " ", -1));
  }

  JsonNode spec() {
    return dice.oneIn(2) ? list(4) : map(4);
  }

  private JsonNode value(int depth) {
    return switch (depth == 0 ? 0 : dice.below(depth > 2 ? 7 : 4)) {
      case 0, 1 -> json(dice.any(SCALARS));
      case 2, 4, 6 -> map(depth);
      default -> list(depth);
    };
  }

  private JsonNode map(int depth) {
    ObjectNode map = MAPPER.createObjectNode();
    for (int i = dice.oneIn(12) ? 0 : narrow ? 1 : 4; i > 0; i--) {
      map.set(dice.any(KEYS), value(depth - 1));
    }
    return map;
  }

  /** Half of the lists are alike in their elements, since one misfit fails a whole filter. */
  private JsonNode list(int depth) {
    ArrayNode list = MAPPER.createArrayNode();
    boolean alike = dice.oneIn(2);
    int near = dice.below(SCALARS.size() - 2);
    for (int i = dice.below(5); i > 0; i--) {
      if (alike) {
        list.addObject().set("a", json(SCALARS.get(near + dice.below(3))));
      } else {
        list.add(value(depth - 1));
      }
    }
    return list;
  }

  /** A path, which one time in four has a slip of the pen in it. */
  String path() {
    while (true) {
      String steps = dice.several(dice.oneIn(2) ? 2 : 4, "", this::step);
      if (dice.oneIn(4)) {
        steps = dice.splice(steps, dice.oneIn(8) ? " " : dice.any(NOISE));
      }
      // A second action starts from the object itself, which is never narrow.
      if ((narrow && !steps.contains("{")) || !VISITS_KEYS.matcher(steps).find()) {
        return ".spec" + steps;
      }
    }
  }

  private String step() {
    return switch (dice.below(narrow ? 15 : 11)) {
      case 0, 1, 2, 3 -> "." + key();
      case 4, 5 -> "[" + subscript() + "]";
      case 6 -> "[*]";
      case 7 -> "[" + subscript() + dice.any(List.of(",", ", ")) + subscript() + "]";
      case 8, 9 -> "[?(" + condition() + ")]";
      case 10 -> dice.oneIn(3) ? " " + dice.any(LITERALS) : "[?(" + operand() + ")]";
      case 11, 12 -> ".*";
      default -> ".." + (dice.oneIn(3) ? "" : key());
    };
  }

  private String key() {
    return dice.any(KEYS).replace(".", "\\.");
  }

  private String subscript() {
    return switch (dice.below(7)) {
      case 0, 1, 2 -> bound();
      case 3 -> bound() + ":" + bound();
      case 4 -> bound() + ":" + bound() + ":" + bound();
      default -> "'" + key() + "'";
    };
  }

  private String bound() {
    return dice.any(List.of("", "", "0", "0", "1", "1", "2", "3", "-1", "-2"));
  }

  private String condition() {
    String space = dice.oneIn(4) ? " " : "";
    String left = dice.oneIn(10) ? dice.any(LITERALS) : operand();
    String right = dice.oneIn(5) ? operand() : dice.any(LITERALS);
    return left + space + dice.any(OPERATORS) + space + right;
  }

  private String operand() {
    return switch (dice.below(8)) {
      case 0 -> "@";
      case 1 -> dice.any(List.of("$", "", "@")) + "." + key();
      case 2 -> "@" + step();
      case 3 -> "@.a" + step();
      default -> "@.a";
    };
  }
}
