package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.testbed.Json.json;
import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import com.fasterxml.jackson.databind.JsonNode;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Gets and lists, with selectors and {@code fields}. */
@QuarkusTest
class ReadsTest {
  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put(
        "one/b", "{'metadata': {'labels': {'tier': 'db', 'rank': '10'}}, 'spec': {'size': null}}");
    widgets.put(
        "one/a",
        """
        {'metadata': {'labels': {'tier': 'web', 'rank': '9'}, 'managedFields': [{'manager': 'm'}]},
         'spec': {'size': 1, 'ports': [80, 443], 'secret': 'hidden'}}
        """);
    widgets.put("one-more/c", "{}");
  }

  @Test
  void aGetGivesTheTrimmedObjectWithItsType() {
    assertThat(body(get(widgets.object("one/a"))))
        .isEqualTo(
            json(
                """
                {'apiVersion': 'example.com/v1', 'kind': 'Widget',
                 'metadata': {'namespace': 'one', 'name': 'a', 'uid': 'uid-a', 'resourceVersion': '103',
                              'creationTimestamp': '2020-01-01T00:00:00Z',
                              'labels': {'tier': 'web', 'rank': '9'}},
                 'spec': {'size': 1, 'ports': [80, 443]}}
                """));
  }

  @Test
  void aListIsInByteOrderOfNamespaceSlashName() {
    get(widgets.path())
        .then()
        .body("apiVersion", equalTo("example.com/v1"))
        .body("kind", equalTo("WidgetList"))
        .body("metadata.resourceVersion", equalTo("104"))
        .body("items.metadata.name", contains("c", "a", "b"))
        .body("items.kind", contains("Widget", "Widget", "Widget"));
  }

  @Test
  void aNamespaceNarrowsAList() {
    assertThat(names(get(widgets.path("one")))).containsExactly("a", "b");
    assertThat(names(get(widgets.path("empty")))).isEmpty();
  }

  @Test
  void aClusterScopedCoreResourceIsUnderApiV1() {
    caches.only("nodes").put("worker", "{}");

    assertThat(names(get("/api/v1/nodes"))).containsExactly("worker");
    get("/api/v1/nodes/worker").then().body("apiVersion", equalTo("v1"), "kind", equalTo("Node"));
  }

  @Test
  void headGivesTheHeadersOfAGet() {
    Response whole = ok(get(widgets.path()));
    Response head = ok(given().head(widgets.path()));

    assertThat(head.header("ETag")).isNotNull().isEqualTo(whole.header("ETag"));
    assertThat(head.header("Content-Length")).isEqualTo("" + whole.asByteArray().length);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          labelSelector=                          | c,a,b
          labelSelector=tier=web                  | a
          labelSelector=tier==web                 | a
          labelSelector=tier!=web                 | c,b
          labelSelector=tier in (web, db)         | a,b
          labelSelector=tier notin (db)           | c,a
          labelSelector=tier                      | a,b
          labelSelector=!tier                     | c
          labelSelector=rank>9                    | b
          labelSelector=rank<10                   | a
          labelSelector=tier,rank!=9              | b
          fieldSelector=metadata.name=b           | b
          fieldSelector=metadata.namespace!=one   | c
          fieldSelector=spec.size=1               | a
          fieldSelector=spec.size=                | c,b
          fieldSelector=spec.size<5               | a
          fieldSelector=spec.size>-5              | a
          fieldSelector=spec.ports=443            | a
          fieldSelector=spec.ports!=443           | c,b
          fieldSelector=spec.size=&labelSelector=tier | b
          """)
  void selectorsNarrowAList(String query, String names) {
    assertThat(String.join(",", names(get(widgets.path(), query)))).isEqualTo(names);
  }

  @Test
  void fieldsGivesThosePathsAndTheIdentity() {
    JsonNode expected =
        json(
            """
            {'apiVersion': 'example.com/v1', 'kind': 'Widget',
             'metadata': {'namespace': 'one', 'name': 'a', 'uid': 'uid-a', 'resourceVersion': '103',
                          'labels': {'tier': 'web'}},
             'spec': {'size': 1}}
            """);
    String fields = "fields=spec.size,metadata.labels['tier'],status.missing";

    assertThat(body(get(widgets.object("one/a"), fields))).isEqualTo(expected);
    assertThat(body(get(widgets.path("one"), fields)).at("/items/0")).isEqualTo(expected);
  }

  @Test
  void aPartlyKeptFieldGivesWhatIsKept() {
    Feed kept = caches.only("kept");
    kept.put("a", "{'spec': {'size': 1, 'tier': 'web'}}");

    assertThat(body(get(kept.object("a"), "fields=spec")).get("spec"))
        .isEqualTo(json("{'size': 1}"));
  }

  @Test
  void prettyIndentsTheSameJson() {
    Response plain = get(widgets.path());
    Response pretty = get(widgets.path(), "pretty=true");

    assertThat(plain.asString()).hasLineCount(1);
    assertThat(pretty.asString()).startsWith("{\n  \"");
    assertThat(body(pretty)).isEqualTo(body(plain));
  }
}
