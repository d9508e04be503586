package dev.kubeskim.selector;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.testbed.Json;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FieldSelectorTest {
  private static final Instant NOW = Instant.parse("2030-01-10T00:00:00Z");
  private static final String OBJECT =
      """
      {'n': 3, 'text': 'PayÄ, (x)', 'cpu': '2', 'memory': '1Gi', 'bytes': 1073741824, 'nil': null,
       'at': '2030-01-11T02:00:00+02:00', 'tags': ['a', 'b'], 'word': 'now'}""";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          n in (1,3)                    | true
          n  in( 1 , 3 ),n notin (4)    | true
          n notin (1,3)                 | false
          tags in (b,c)                 | true
          tags notin (b,c)              | false
          nil in (x,),none in (,)        | true
          none notin (x)                | true
          text in (PayÄ\\, (x\\))       | true
          text~pAYä\\,                  | true
          text~payment                  | false
          tags~B,n~3,none~              | true
          none~n                        | false
          n>=3,n<=3,n>2.5,n<1e1         | true
          n>3                           | false
          n<3                           | false
          cpu>1                         | false
          cpu>=1                        | false
          cpu>=2000m,cpu<1k,n>2999m     | true
          memory>=1024Mi,memory>1G      | true
          memory>1024Mi                 | false
          bytes<=1Gi,bytes>=1Gi         | true
          text<1Gi                      | false
          none<1Gi                      | false
          at>now,at<now+2d,at>now-90m   | true
          at<=now+1d,at>=now+23h59m60s  | true
          at<now+1d                     | false
          at<now 2d                     | true
          at>=2030-01-11T01:00:00 01:00 | true
          none<now                      | false
          word=now                      | true
          """)
  void selects(String selector, boolean expected) {
    assertThat(FieldSelector.parse(selector).at(NOW).matches(bytes(OBJECT))).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "n in 1",
        "n in ()",
        "n in ( )",
        "n in (1",
        "n in (1)x",
        "n in (a=b)",
        "n in (\\x)",
        "n within (1)",
        "n = 1",
        "n~a=b",
        "n=a\\)",
        "n>=",
        "n>==1",
        "n<now+",
        "n<now+1y",
        "n<now+1.5d",
        "n<now+1234567890s",
        "n<1Zi",
        "n<NOW"
      })
  void refuses(String selector) {
    assertThatThrownBy(() -> FieldSelector.parse(selector)).isInstanceOf(SyntaxException.class);
  }

  @Test
  void aSearchFindsWhatTheJdkDoes() {
    Random random = new Random(3);
    for (int i = 0; i < 5000; i++) {
      String text = letters(random, 6);
      String value = letters(random, 30);
      assertThat(new SearchText(text).isIn(value))
          .as("%s in %s", text, value)
          .isEqualTo(value.toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT)));
    }
  }

  private static String letters(Random random, int most) {
    // The last two are a capital and a small letter of two chars each.
    int[] letters = {'a', 'A', 'a', 'b', 0x10400, 0x10428};
    int[] chosen =
        random.ints(random.nextInt(most), 0, letters.length).map(i -> letters[i]).toArray();
    return new String(chosen, 0, chosen.length);
  }

  @Test
  void theNextChangeIsTheFirstThatHasNotPassed() {
    FieldSelector selector = FieldSelector.parse("at<now+2d,at>now-1h,at>now+6h");

    assertThat(selector.nextChange(bytes(OBJECT), NOW)).isEqualTo("2030-01-10T18:00:00Z");
    assertThat(selector.nextChange(bytes("{}"), NOW)).isEqualTo(Instant.MAX);
  }

  /**
   * Replicas of two releases must hash a selector alike, or one would refuse the other's tokens.
   */
  @Test
  void itsTextIsThatOfTheFirstRelease() {
    assertThat(FieldSelector.parse("a!=x,b<1,c>2030-01-01T00:00:00Z"))
        .hasToString(
            "FieldSelector[conditions=[Equality[path=a, value=x, negated=true], NumberBound[path=b, sign=-1, bound=1],"
                + " TimeBound[path=c, sign=1, bound=2030-01-01T00:00:00Z]]]");
  }

  /** The values look like the newer operators, which must not have taken any of them over. */
  @Test
  void everySelectorOfTheFirstReleaseSelectsWhatItDid() {
    List<String> texts =
        List.of(
            "",
            "1",
            "2",
            "-1",
            "+2",
            "1e3",
            "1E3",
            "2.0",
            "500Mi",
            "1k",
            "now",
            "now+1d",
            "now 1d",
            "~a",
            "a~b",
            "(a)",
            "a,b)",
            " in (a)",
            "=1",
            "<1",
            "a\\",
            "2030-01-01T00:00:00Z",
            "2030-01-01T01:00:00+02:00");
    List<Object> values = new ArrayList<>(texts);
    values.addAll(List.of(1, 2, 1000, 2.5, true));
    Random random = new Random(4);
    int selected = 0;
    for (int i = 0; i < 20_000; i++) {
      Object value = values.get(random.nextInt(values.size()));
      List<String> terms = new ArrayList<>();
      boolean expected = true;
      while (terms.isEmpty() || random.nextInt(4) == 0) {
        String operator = List.of("=", "==", "!=", "<", ">").get(random.nextInt(5));
        String text = texts.get(random.nextInt(texts.size()));
        Boolean held = inFirstRelease(value, operator, text);
        if (held != null) {
          terms.add("in" + operator + text.replaceAll("[\\\\,=]", "\\\\$0"));
          expected &= held;
        }
      }
      String selector = String.join(",", terms);
      assertThat(FieldSelector.parse(selector).matches(bytes(Map.of("in", value))))
          .as("%s on %s", selector, value)
          .isEqualTo(expected);
      selected += expected ? 1 : 0;
    }
    assertThat(selected).isBetween(2000, 18_000);
  }

  /** Null if the term was refused. */
  private static Boolean inFirstRelease(Object value, String operator, String text) {
    if (operator.contains("=")) {
      return value.toString().equals(text) != operator.equals("!=");
    }
    int sign = operator.equals("<") ? -1 : 1;
    if (text.matches("[-+]?[\\d.]+([eE]\\d)?")) {
      return value instanceof Number
          && new BigDecimal(value.toString()).compareTo(new BigDecimal(text)) == sign;
    }
    if (text.startsWith("2030")) {
      return value.toString().startsWith("2030")
          && Integer.signum(time(value).compareTo(time(text))) == sign;
    }
    return null;
  }

  private static Instant time(Object text) {
    return OffsetDateTime.parse(text.toString()).toInstant();
  }

  private static byte[] bytes(Object object) {
    return Json.json(object).toString().getBytes(UTF_8);
  }
}
