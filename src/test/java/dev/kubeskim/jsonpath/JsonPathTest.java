package dev.kubeskim.jsonpath;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.kubeskim.json.Json;
import dev.kubeskim.json.Outline;
import dev.kubeskim.json.SyntaxException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The dialect's rules. {@code PrinterColumnsIT} compares them with the apiserver's. */
class JsonPathTest {
  private static final String OBJECT =
      """
      {"": {"k": "blank"}, "a.b": "dotted", "a": {"b": "nested"}, "none": null, "s": "text",
       "n": [10, 11, 12], "lists": [[], [1]], "some": [null, [1]], "ragged": [[1, 2], [3]],
       "mixed": [{"v": "x"}, {"v": 1}],
       "parts": [{"k": "x", "i": 1, "f": 0.5, "on": false},
                 {"k": "é)", "i": 2, "f": 1.5, "on": true, "nil": null, "l": [7]},
                 {"only": "last"}]}
      """;

  /** An empty result is an empty cell. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          .a.b                            | nested
          .a\\.b                          | dotted
          .a $ @.b                        | nested
          .a['b']                         | nested
          .a.['b']                        |
          .['k']                          | blank
          . ['k']                         | blank
          .a['*']                         | nested
          .absent.b                       |
          .parts.k                        |
          .none                           | <no value>
          .n[]                            | 10
          .parts[].k                      | x
          .n[-1]                          | 12
          .n[-2]                          | 11
          .n[3]                           |
          .n[1:]                          | 11
          .n[-2:-1]                       | 11
          .n[1:4]                         |
          .n[2:1]                         |
          .n[::0]                         |
          .parts[::2].only                | last
          .parts[::2].nil                 |
          .parts[*].only                  | last
          .some[*][0]                     | 1
          .lists[*][*]                    |
          .ragged[*][1]                   |
          .s[0]                           |
          .n[2, 0]                        | 12
          .n[0,3]                         |
          .parts[*]['only','k']           | last
          .a.*                            | nested
          .s.*                            | 116
          ..only                          | last
          .a..                            | {"b":"nested"}
          .lists[0]..                     |
          .parts[?(@.k=="x")].i           | 1
          .parts[?(@.k == 'é)')].i        | 2
          .parts[?(@.k=="\\xc3\\251)")].i | 2
          .parts[?(@.k>"z")].i            | 2
          .parts[?(@.k!="x")].only        |
          .parts[?(@.i>=2)].i             | 2
          .parts[?(@.i<=1)].i             | 1
          .parts[?(2>$.i)].i              | 1
          .parts[?(@.i<1.5)].i            |
          .parts[?(@.f>1)].i              |
          .parts[?(@.f>1.0)].i            | 2
          .parts[?(@.on==true)].i         | 2
          .parts[?(@.on<true)].i          |
          .parts[?(@.k="x")].i            |
          .parts[?(@.k==x)].i             |
          .parts[?(@.on)].i               | 1
          .parts[?(@.nil)].i              | 2
          .parts[?(@.l[5])].i             | 2
          .mixed[?(@.v=="x")].v           |
          .ragged[?(@[*]==1)]             |
          .none[?(@.k=="x")]              |
          .a[?(@.b=="nested")]            |
          .absent "fixed"                 | fixed
          .absent 5                       |
          .s 5                            | 5
          .s word                         |
          .s}/{.a.b                       | text
          .s}/{.n[3]                      |
          """)
  void findsTheFirstResult(String path, @Nullable String expected) {
    assertThat(first(path, OBJECT)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ".a[",
        ".a]",
        ".a[b]",
        ".a[\"b\"]",
        ".a[ 0]",
        ".a[-]",
        ".a[1:2:3:4]",
        ".a['b,c']",
        ".a,.b",
        ".a[99999999999999999999]",
        ".a..*",
        ".a....b",
        ".a\n",
        ".a\t",
        ".a\\",
        ".a 1.2.3",
        ".a[?(@.b",
        ".a[?(@.b)",
        ".a[?(@.b==)]",
        ".a[?(@.b==\"\\q\")]",
        ".a[?(@.b=='\\\"')]",
        ".a[?(@.b==1 && @.c==2)]",
        ".a[?(@.b=~/x/)]",
        ".a[?(@.b[?(@.c)])]"
      })
  void refusesWhatClientGoDoes(String path) {
    assertThatExceptionOfType(SyntaxException.class).isThrownBy(() -> JsonPath.parse(path));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          .a[0].b[*].c           | [a.b.c]
          .a[?(@.t=="x")].s      | [a.t, a.s]
          .a[?(1<@['t'])].s      | [a.t, a.s]
          .a[?(@.t==@.u)].s      | [a.t, a.u, a.s]
          .a[?(@.t)].s           | [a.t, a.s]
          .a['b','c'].d          | [a.b.d, a.c.d]
          .a.*.b                 | [a]
          .a..b                  | [a]
          """)
  void knowsWhichFieldsItReads(String path, String fields) {
    assertThat(JsonPath.parse(path).reads()).hasToString(fields);
  }

  /** Reading each level's content anew would be far over the limit on work. */
  @Test
  void searchesAnObjectOfAnyDepth() {
    String deep = "{\"a\":[".repeat(4990) + "{\"leaf\":1}" + "]}".repeat(4990);

    assertThat(first("..leaf", deep)).isEqualTo("1");
    assertThat(first("..a[?(@.leaf==1)]", deep)).isEqualTo("{\"leaf\":1}");
    assertThat(first(".a[0]".repeat(4990) + ".leaf", deep)).isEqualTo("1");
    assertThat(first("..", deep)).isEqualTo(deep);
  }

  @Test
  void searchesTheLongestListThatEtcdHolds() {
    assertThat(first(".a[*]", "{\"a\":[7" + ",0".repeat(780_000) + "]}")).isEqualTo("7");
  }

  @Test
  void givesUpOnASearchThatMultiplies() {
    String deep = "{\"a\":".repeat(2000) + "1" + "}".repeat(2000);

    assertThat(first("..a..a..a..a", deep)).isNull();
    assertThat(first(".a" + "['a','a']".repeat(3), deep)).isNotNull();
    assertThat(first(".a" + "['a','a']".repeat(100), deep)).isNull();
    assertThat(JsonPath.parse(".a" + "['a','b']".repeat(100)).reads()).hasSizeLessThan(200);
  }

  private static @Nullable String first(String path, String object) {
    Outline outline = new Outline(Json.parse(object.getBytes(UTF_8)).bytes());
    Value value = JsonPath.parse(path).first(outline);
    return value == null ? null : GoFormat.text(value);
  }
}
