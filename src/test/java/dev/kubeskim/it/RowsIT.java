package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sorting, rows, single answers, comparisons and picks: what clients without an informer use. */
class RowsIT {
  private static final String HOSTILE = "a\tb\nc\r\nX-Forged: 1\\n\"},{\"x\":\"<b>é😀";
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final String namespace = cluster.namespace();
  private static final String odd = cluster.namespace();
  private static final String path = widgets.path(namespace);
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets.create(
        namespace,
        "a",
        """
        {'spec': {'size': 10, 'tier': 'web', 'due': '2030-01-01T01:00:00+02:00', 'ports': [80, 443]},
         'status': {'conditions': [{'type': 'Ready', 'status': 'True'},
                                   {'type': 'Synced', 'status': 'False'}]}}
        """);
    widgets.create(
        namespace,
        "b",
        """
        {'spec': {'size': 9.5, 'tier': 'db', 'due': '2030-01-01T00:00:00Z', 'ports': [5432]},
         'status': {'conditions': [{'type': 'Synced', 'status': 'True'},
                                   {'type': 'Ready', 'status': 'False'}]}}
        """);
    widgets.create(namespace, "c", "{'spec': {'tier': 'web', 'due': 'soon'}}");
    widgets.create(namespace, "d", "{'spec': {'size': 9007199254740993, 'tier': 'web'}}");
    widgets.create(
        odd, "hostile", Map.of("spec", Map.of("text", HOSTILE, "list", List.of(HOSTILE))));
    skim = Skim.on(cluster).resource("widgets", widgets, "drop=spec.secret").start();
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
        "status.conditions[type=Ready].status b,a,c,d"
      })
  void sortByOrdersNumbersAsNumbersAndMissingValuesLast(String sortBy, String names) {
    assertThat(String.join(",", get("sortBy", sortBy).names())).isEqualTo(names);
  }

  @Test
  void limitWithSortByOrFormatMeansTheFirstN() {
    Reply top = get("sortBy", "-spec.size", "limit", "3");
    Reply rows = get("format", "tsv", "fields", "metadata.name", "limit", "1");

    assertThat(top.names()).containsExactly("d", "a", "b");
    assertThat(top.header("Skim-Remaining")).isEqualTo("1");
    assertThat(top.json().at("/metadata/continue").asText()).isEmpty();
    assertThat(rows.text()).isEqualTo("a\n");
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
    assertThat(String.join(",", get("fieldSelector", selector).names())).isEqualTo(names);
  }

  @Test
  void aPickInFieldsLeavesOutTheOtherElements() {
    JsonNode object = skim.api().get(path + "/b", "fields", "status.conditions[type=Ready]").json();

    assertThat(object.at("/status/conditions"))
        .isEqualTo(json("[{'type': 'Ready', 'status': 'False'}]"));
  }

  @Test
  void rowsAndTsvHaveExactlyTheColumnsAskedFor() {
    String fields =
        "name:metadata.name,spec.size,ready:status.conditions[type=Ready].status,spec.ports";
    Reply rows = get("format", "rows", "fields", fields);
    Reply tsv = get("format", "tsv", "fields", fields);

    assertThat(rows.json())
        .isEqualTo(
            json(
                """
                [{'name': 'a', 'spec.size': 10, 'ready': 'True', 'spec.ports': [80, 443]},
                 {'name': 'b', 'spec.size': 9.5, 'ready': 'False', 'spec.ports': [5432]},
                 {'name': 'c', 'spec.size': null, 'ready': null, 'spec.ports': null},
                 {'name': 'd', 'spec.size': 9007199254740993, 'ready': null, 'spec.ports': null}]
                """));
    assertThat(tsv.text())
        .isEqualTo(
            "a\t10\tTrue\t[80,443]\nb\t9.5\tFalse\t[5432]\nc\t\t\t\nd\t9007199254740993\t\t\n");
    assertThat(tsv.header("Content-Type")).startsWith("text/tab-separated-values");
    assertThat(rows.header("Skim-Trimmed")).contains("fields");
  }

  @Test
  void rowsAreAnArrayForOneObjectAndForNone() {
    String[] types = {"format", "rows", "fields", "types:status.conditions.type"};

    assertThat(skim.api().get(path + "/a", types).json())
        .isEqualTo(json("[{'types': ['Ready', 'Synced']}]"));
    assertThat(skim.api().get(path + "?single=true&fieldSelector=spec.tier%3Ddb", types).json())
        .isEqualTo(json("[{'types': ['Synced', 'Ready']}]"));
    assertThat(skim.api().get(path + "?labelSelector=none", types).json()).isEqualTo(json("[]"));
  }

  @Test
  void singleGivesTheOneMatchOr404Or409() {
    assertThat(get("single", "true", "fieldSelector", "spec.tier=db").ok().json())
        .isEqualTo(skim.api().get(path + "/b").json());
    get("single", "true", "fieldSelector", "spec.tier=cache").failure(404);
    assertThat(get("single", "true", "fieldSelector", "spec.tier=web").failure(409)).contains("3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "format format=rows",
        "format format=csv&fields=spec",
        "format format=tsv&fields=spec&watch=true",
        "fields fields=alias:spec",
        "fields format=rows&fields=x:spec.size,x:spec.tier",
        "fields format=rows&fields=",
        "sortBy sortBy=",
        "sortBy sortBy=spec..size",
        "sortBy sortBy=spec.size&watch=true",
        "skim.resources.widgets.drop sortBy=spec.secret",
        "continue sortBy=spec.size&continue=x",
        "single single=maybe",
        "single single=true&limit=1",
        "waitSeconds waitSeconds=1&watch=true",
        "fieldSelector fieldSelector=spec.size%3Ebig"
      })
  void whatHasNoClearMeaningGets400(String named, String query) {
    assertThat(skim.api().get(path + "?" + query).failure(400)).contains(named);
  }

  @Test
  void aValueCannotForgeARowOrAColumn() {
    String query = widgets.path(odd) + "?fields=text:spec.text,list:spec.list";

    assertThat(skim.api().get(query, "format", "rows").json())
        .isEqualTo(json(List.of(Map.of("text", HOSTILE, "list", List.of(HOSTILE)))));
    String tsv = skim.api().get(query, "format", "tsv").text();
    assertThat(tsv).hasLineCount(1);
    String[] cells = tsv.strip().split("\t", -1);
    assertThat(cells).hasSize(2);
    assertThat(cells[0].translateEscapes()).isEqualTo(HOSTILE);
    assertThat(Json.parse(cells[1].translateEscapes())).isEqualTo(json(List.of(HOSTILE)));
  }

  @Test
  void aRequestCannotForgeAHeaderAKeyOrAPage() {
    Reply warned = get(HOSTILE, "1").ok();
    Reply refused = get("sortBy", HOSTILE);
    String column = "spec['x\":1,\"y']";

    assertThat(warned.headers("Warning"))
        .singleElement()
        .asString()
        .matches("299 - \"([ -~&&[^\"\\\\]]|\\\\.)*\"");
    assertThat(warned.header("X-Forged")).isNull();
    refused.failure(400);
    assertThat(refused.header("Content-Type")).startsWith("application/json");
    assertThat(refused.header("X-Content-Type-Options")).isEqualTo("nosniff");
    assertThat(get("format", "rows", "fields", column).ok().json().get(0).fieldNames())
        .toIterable()
        .containsExactly(column);
  }

  @Test
  void theOpenApiDescriptionIsServed() throws IOException {
    assertThat(skim.api().get("/openapi.yaml").ok().text())
        .isEqualTo(
            Files.readString(
                Scratch.ROOT.resolve("src/main/resources/dev/kubeskim/api/openapi.yaml")));
  }

  private static Reply get(String... query) {
    return skim.api().get(path, query);
  }
}
