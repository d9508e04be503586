package dev.kubeskim.api;

import static dev.kubeskim.api.Api.TABLE;
import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.testbed.Json.json;
import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.meta.ResourceType.PrinterColumn;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import org.junit.jupiter.api.Test;

/** Which columns a Table has, and what it says of the others. */
@QuarkusTest
class TablesTest {
  @Inject Caches caches;

  @Test
  void aPathThatDoesNotParseEndsTheColumnsWithAWarning() {
    Response table =
        table("widgets", column("A", ".spec.size"), column("B", ".spec[x]"), column("C", ".kind"));

    assertThat(body(table).at("/rows/0/cells")).isEqualTo(json("['a', '3']"));
    assertThat(table.header("Warning")).contains("column B and any after it", "not an index");
  }

  @Test
  void aColumnThatMayReadATrimmedFieldIsLeftOutAlone() {
    Response table =
        table(
            "kept",
            column("Union", ".spec['size','tier']"),
            column("Search", "..size"),
            column("Size", ".spec['size']"));

    assertThat(body(table).at("/rows/0/cells")).isEqualTo(json("['a', '3']"));
    assertThat(table.headers().getValues("Warning"))
        .satisfiesExactly(
            warning -> assertThat(warning).contains("Union", "spec.tier", "kept.keep"),
            warning -> assertThat(warning).contains("Search", "kept.keep"));
  }

  private Response table(String resource, PrinterColumn... columns) {
    Feed feed = caches.onlyUnsynced(resource).sync(columns);
    feed.put("a", "{'spec': {'size': 3, 'tier': 'web'}}");
    return given().header("Accept", TABLE).get(feed.path());
  }

  private static PrinterColumn column(String name, String path) {
    return new PrinterColumn(name, "string", "", "", 0, path);
  }
}
