package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.testbed.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Json;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sorting, rows, single answers, comparisons and picks: what clients without an informer use. */
@QuarkusTest
class RowsTest {
  private static final String HOSTILE = "a\tb\nc\r\nX-Forged: 1\\n\"},{\"x\":\"<b>é😀";

  @Inject Caches caches;
  private Feed widgets;
  private String path;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    path = widgets.path("default");
    widgets.put(
        "a",
        """
        {'spec': {'size': 10, 'tier': 'web', 'due': '2030-01-01T01:00:00+02:00', 'ports': [80, 443]},
         'status': {'conditions': [{'type': 'Ready', 'status': 'True'},
                                   {'type': 'Synced', 'status': 'False'}]}}
        """);
    widgets.put(
        "b",
        """
        {'spec': {'size': 9.5, 'tier': 'db', 'due': '2030-01-01T00:00:00Z', 'ports': [5432]},
         'status': {'conditions': [{'type': 'Synced', 'status': 'True'},
                                   {'type': 'Ready', 'status': 'False'}]}}
        """);
    widgets.put("c", "{'spec': {'tier': 'web', 'due': 'soon'}}");
    widgets.put("d", "{'spec': {'size': 9007199254740993, 'tier': 'web'}}");
    widgets.put("odd/hostile", Map.of("spec", Map.of("text", HOSTILE, "list", List.of(HOSTILE))));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "spec.size b,a,d,c",
        "-spec.size d,a,b,c",
        "spec.tier,-spec.size b,d,a,c",
        "-spec.tier a,c,d,b",
        "spec.due a,b,c,d",
        "-status.conditions.type b,a,c,d",
        "status.conditions[type=Ready].status b,a,c,d"
      })
  void sortByOrdersNumbersAsNumbersAndMissingValuesLast(String sortBy, String names) {
    assertThat(String.join(",", names(get(path, "sortBy=" + sortBy)))).isEqualTo(names);
  }

  @Test
  void limitWithSortByOrFormatMeansTheFirstN() {
    Response top = get(path, "sortBy=-spec.size&limit=3");
    Response rows = get(path, "format=tsv&fields=metadata.name&limit=1");

    assertThat(names(top)).containsExactly("d", "a", "b");
    assertThat(top.header("Skim-Remaining")).isEqualTo("1");
    assertThat(body(top).at("/metadata/continue").asText()).isEmpty();
    assertThat(rows.asString()).isEqualTo("a\n");
    assertThat(rows.header("Skim-Remaining")).isEqualTo("3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "spec.size>9.5 a,d",
        "spec.size<10 b",
        "spec.size>9007199254740992 d",
        "spec.size>-1,spec.size<1e2 a,b",
        "spec.due<2030-01-01T00:00:00Z a",
        "spec.due>2029-12-31T23:00:00Z b",
        "spec.ports>1000 b",
        "spec.ports<100 a",
        "status.conditions.status=False a,b",
        "status.conditions[type=Ready].status=False b",
        "status.conditions[type=Ready].status!=True b,c,d"
      })
  void fieldSelectorsCompareAndPick(String selector, String names) {
    assertThat(String.join(",", names(get(path, "fieldSelector=" + selector)))).isEqualTo(names);
  }

  @Test
  void aPickInFieldsLeavesOutTheOtherElements() {
    JsonNode object = body(get(path + "/b", "fields=status.conditions[type=Ready]"));

    assertThat(object.at("/status/conditions"))
        .isEqualTo(json("[{'type': 'Ready', 'status': 'False'}]"));
  }

  @Test
  void rowsAndTsvHaveExactlyTheColumnsAskedFor() {
    String fields =
        "name:metadata.name,spec.size,ready:status.conditions[type=Ready].status,spec.ports";
    Response rows = get(path, "format=rows&fields=" + fields);
    Response tsv = get(path, "format=tsv&fields=" + fields);

    assertThat(body(rows))
        .isEqualTo(
            json(
                """
                [{'name': 'a', 'spec.size': 10, 'ready': 'True', 'spec.ports': [80, 443]},
                 {'name': 'b', 'spec.size': 9.5, 'ready': 'False', 'spec.ports': [5432]},
                 {'name': 'c', 'spec.size': null, 'ready': null, 'spec.ports': null},
                 {'name': 'd', 'spec.size': 9007199254740993, 'ready': null, 'spec.ports': null}]
                """));
    assertThat(tsv.asString())
        .isEqualTo(
            "a\t10\tTrue\t[80,443]\nb\t9.5\tFalse\t[5432]\nc\t\t\t\nd\t9007199254740993\t\t\n");
    assertThat(tsv.header("Content-Type")).startsWith("text/tab-separated-values");
    assertThat(rows.header("Skim-Trimmed")).contains("fields");
  }

  @Test
  void rowsAreAnArrayForOneObjectAndForNone() {
    String types = "format=rows&fields=types:status.conditions.type";

    assertThat(body(get(path + "/a", types))).isEqualTo(json("[{'types': ['Ready', 'Synced']}]"));
    assertThat(body(get(path, types + "&single=true&fieldSelector=spec.tier=db")))
        .isEqualTo(json("[{'types': ['Synced', 'Ready']}]"));
    assertThat(body(get(path, types + "&labelSelector=none"))).isEqualTo(json("[]"));
  }

  @Test
  void aCellIsAnArrayThroughAnArrayOrForSeveralPicks() {
    widgets.put("e", "{'parts': [{'of': 'x', 'n': 1}, {'of': 'y'}, {'of': 'x', 'n': 3}]}");
    String fields = "all:parts.n,several:parts[of=x].n,one:parts[of=y].of";

    assertThat(body(get(path + "/e", "format=rows&fields=" + fields)))
        .isEqualTo(json("[{'all': [1, null, 3], 'several': [1, 3], 'one': 'y'}]"));
  }

  @Test
  void singleGivesTheOneMatchOr404Or409() {
    assertThat(body(get(path, "single=true&fieldSelector=spec.tier=db")))
        .isEqualTo(body(get(path + "/b")));
    failure(404, get(path, "single=true&fieldSelector=spec.tier=cache"));
    assertThat(failure(409, get(path, "single=true&fieldSelector=spec.tier=web"))).contains("3");
  }

  @Test
  void aValueCannotForgeARowOrAColumn() {
    String fields = "fields=text:spec.text,list:spec.list";

    assertThat(body(get(widgets.path("odd"), fields + "&format=rows")))
        .isEqualTo(json(List.of(Map.of("text", HOSTILE, "list", List.of(HOSTILE)))));
    String tsv = get(widgets.path("odd"), fields + "&format=tsv").asString();
    assertThat(tsv).hasLineCount(1);
    String[] cells = tsv.strip().split("\t", -1);
    assertThat(cells).hasSize(2);
    assertThat(cells[0].translateEscapes()).isEqualTo(HOSTILE);
    assertThat(Json.parse(cells[1].translateEscapes())).isEqualTo(json(List.of(HOSTILE)));
  }

  @Test
  void aRequestCannotForgeAHeaderAKeyOrAPage() {
    Response warned = ok(get(path, HOSTILE + "=1"));
    Response refused = get(path, "sortBy=" + HOSTILE);
    String column = "spec['x\":1,\"y']";

    assertThat(warned.headers().getValues("Warning"))
        .singleElement()
        .asString()
        .matches("299 - \"([ -~&&[^\"\\\\]]|\\\\.)*\"");
    assertThat(warned.header("X-Forged")).isNull();
    failure(400, refused);
    assertThat(refused.header("Content-Type")).startsWith("application/json");
    assertThat(refused.header("X-Content-Type-Options")).isEqualTo("nosniff");
    assertThat(body(get(path, "format=rows&fields=" + column)).get(0).fieldNames())
        .toIterable()
        .containsExactly(column);
  }
}
