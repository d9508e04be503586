package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.api.Api.query;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code count}, {@code groupBy}, {@code offset} and gauges. */
@QuarkusTest
class GroupsTest {
  private static final String GAUGE = "format=prometheus&metric=m&";

  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("a", "{'spec': {'tier': 'web', 'size': 10}}");
    widgets.put("b", "{'spec': {'tier': 'db', 'size': 9}}");
    widgets.put("c", "{'spec': {'tier': 'web', 'size': '9'}}");
    widgets.put("d", "{'spec': {'tier': ''}}");
    widgets.put("e", "{}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          count=true                                  | 5 | [{'count': 5}]
          count=true&fieldSelector=spec.tier=none     | 0 | [{'count': 0}]
          groupBy=spec.tier&fieldSelector=spec.tier=x | 0 | []
          groupBy=t:spec.tier&sortBy=-count&limit=1   | 4 | [{'t': 'web', 'count': 2}]
          groupBy=t:spec.tier&sortBy=-t&offset=3      | 4 | [{'t': null, 'count': 1}]
          groupBy=spec.size&offset=2&limit=1          | 4 | [{'spec.size': 10, 'count': 1}]
          groupBy=spec.size&count=true&offset=9       | 4 | []
          format=rows&fields=n:metadata.name&offset=4 | 5 | [{'n': 'e'}]
          """)
  void givesRowsAndTheirTotal(String query, String total, String rows) {
    Response response = get(widgets.path(), query);

    assertThat(body(response)).isEqualTo(Json.parse(Json.json(rows).toString()));
    assertThat(response.header("Skim-Total")).isEqualTo(total);
  }

  @Test
  void valuesThatTextCannotTellApartAreOneGroupThere() {
    assertThat(text("groupBy=spec.size&format=tsv")).isEqualTo("9\t2\n10\t1\n\t2\n");
    assertThat(text(GAUGE + "groupBy=spec.tier"))
        .isEqualTo(
            """
            # HELP m The number of objects that match.
            # TYPE m gauge
            m{spec_tier="db"} 1
            m{spec_tier="web"} 2
            m{spec_tier=""} 2
            """);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          1.5                         | 1.5
          '500m'                      | 0.5
          '1Gi'                       | 1073741824
          '1e999'                     | +Inf
          '-1e30'                     | -1.0E30
          '2030-01-01T01:00:00+01:00' | 1893456000
          true                        | 1
          'True'                      | 1
          false                       | 0
          'Unknown'                   | 0
          [null, 7, 8]                | 7
          'Running'                   | NaN
          {'a': 1}                    | NaN
          """)
  void aGaugeHasTheNumberThatAValueStandsFor(String value, String sample) {
    widgets.put("f", "{'spec': {'v': " + value + ", 'issuerRef': {'name': 'ca'}}}");

    Response gauge =
        get(widgets.path(), GAUGE + "value=spec.v&fields=spec.issuerRef.name&pretty=true");

    assertThat(ok(gauge).asString().lines().skip(2))
        .containsExactly(
            "m{namespace=\"default\",name=\"f\",spec_issuer_ref_name=\"ca\"} " + sample);
    assertThat(gauge.contentType()).isEqualTo("text/plain; version=0.0.4; charset=utf-8");
  }

  @Test
  void aHeldCountWakesWhenItChangesAndNotBefore() {
    CompletableFuture<Reply> held = hold("count=true");

    widgets.put("a", "{'spec': {'tier': 'other'}}");
    widgets.delete("b");

    assertThat(held.join().text()).isEqualTo("[{\"count\":4}]\n");
  }

  @Test
  void withAnOffsetTheEtagCoversTheTotal() {
    String first = "sortBy=metadata.name&limit=1";
    String etag = get(widgets.path(), first).header("ETag");
    CompletableFuture<Reply> held = hold(first + "&offset=0");

    widgets.delete("e");

    assertThat(held.join().ok().header("Skim-Total")).isEqualTo("4");
    Response same = query(first).header("If-None-Match", etag).get(widgets.path());
    assertThat(same.statusCode()).isEqualTo(304);
    assertThat(same.header("Skim-Total")).isEqualTo("4");
  }

  @Test
  void groupsAndSeriesHaveLimits() {
    IntStream.range(0, 9995).forEach(i -> widgets.put("w" + i, "{}"));
    assertThat(body(get(widgets.path(), "groupBy=metadata.name"))).hasSize(10_000);

    IntStream.rangeClosed(9995, 49_995).forEach(i -> widgets.put("w" + i, "{}"));
    assertThat(failure(400, get(widgets.path(), "groupBy=metadata.name&limit=1")))
        .contains("limit of 10000 groups");
    assertThat(failure(400, get(widgets.path(), GAUGE + "value=metadata.creationTimestamp")))
        .contains("limit of 50000 series");
    assertThat(text(GAUGE + "value=metadata.creationTimestamp&offset=1").lines()).hasSize(50_002);
  }

  @Test
  void theValuesOfGroupsHaveALimit() {
    IntStream.range(0, 5)
        .forEach(
            i -> widgets.put("w" + i, Map.of("spec", Map.of("tier", i + "x".repeat(500_000)))));

    assertThat(failure(400, get(widgets.path(), "groupBy=spec.tier"))).contains("limit of 2 MiB");
  }

  private CompletableFuture<Reply> hold(String query) {
    String etag = get(widgets.path(), query).header("ETag");
    CompletableFuture<Reply> held =
        streaming()
            .withHeader("If-None-Match", etag)
            .getAsync(widgets.path() + "?waitSeconds=60&" + query);
    widgets.awaitHeldRequest();
    return held;
  }

  private String text(String query) {
    return ok(get(widgets.path(), query)).asString();
  }
}
