package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.kubeskim.testbed.Json;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.RestAssured;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is refused, or warned of, for its query parameters. */
@QuarkusTest
class ParametersTest {
  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("a", "{'spec': {'size': 1}}");
    widgets.put("b", "{'spec': {'size': 2}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          allowWatchBookmarks | allowWatchBookmarks=maybe
          allowedOnly         | allowedOnly=maybe
          continue            | continue=x
          count               | count=maybe
          groupBy             | groupBy=
          groupBy             | groupBy=count
          groupBy             | format=prometheus&metric=m&groupBy=my-label:spec.size
          groupBy             | format=prometheus&metric=m&groupBy=spec.aB,spec.a_b
          fields              | format=prometheus&metric=m&value=spec.size&fields=name:spec.tier
          fields              | format=prometheus&metric=m&value=spec.size&fields=__name__:spec.tier
          metric              | format=prometheus&count=true&metric=a b
          offset              | sortBy=spec.size&offset=-1
          value               | format=prometheus&metric=m&value=a,b
          fieldSelector       | fieldSelector=spec.size
          fieldSelector       | fieldSelector=spec.size>big
          fields              | fields=spec..size
          fields              | format=rows&fields=
          fields              | format=rows&fields=x:spec.size,x:spec.tier
          format              | format=csv&fields=spec
          includeObject       | includeObject=All
          labelSelector       | labelSelector=tier in web
          labelSelector       | labelSelector=rank>high
          limit               | limit=-1
          limit               | limit=many
          maxStalenessSeconds | maxStalenessSeconds=0
          maxStalenessSeconds | maxStalenessSeconds=34
          pretty              | pretty=maybe
          resourceVersion     | resourceVersion=latest
          sendInitialEvents   | sendInitialEvents=maybe&watch=true&resourceVersionMatch=NotOlderThan
          single              | single=maybe
          sortBy              | sortBy=
          sortBy              | sortBy=spec..size
          timeoutSeconds      | timeoutSeconds=1m
          waitSeconds         | waitSeconds=601
          watch               | watch=maybe
          """)
  void aBadValueGets400AndIsNamed(String parameter, String query) {
    assertThat(failure(400, get(widgets.path(), query))).startsWith("invalid " + parameter + ":");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          format=rows                       | format: it needs fields
          fields=alias:spec                 | fields: an alias needs format
          format=tsv&fields=spec&watch=true | format: not with watch
          sortBy=spec.size&watch=true       | sortBy: only on a list
          single=true&watch=true            | single: only on a list
          waitSeconds=1&watch=true          | waitSeconds: not with watch
          continue=x&watch=true             | continue: not with watch
          sortBy=spec.size&continue=x       | continue: not with sortBy
          format=rows&fields=a&continue=x   | continue: not with format
          waitSeconds=1&continue=x          | continue: not with waitSeconds
          resourceVersion=5&continue=x      | resourceVersion: specifying resource version
          single=true&limit=1               | single: not with
          single=true&sortBy=spec.size      | single: not with
          single=true&continue=x            | single: not with
          offset=1                          | offset: it needs sortBy
          offset=1&continue=x               | offset: it needs sortBy
          count=true&continue=x             | continue: not with count
          count=true&single=true            | single: not with count
          count=true&watch=true             | count: only on a list
          allowedOnly=true&watch=true       | allowedOnly: only on a list
          fieldSelector=a<now&watch=true    | fieldSelector: a watch cannot have now
          groupBy=spec.size&fields=spec     | fields: not with groupBy
          groupBy=spec.size&sortBy=spec     | sortBy: groups are sorted by count
          metric=m&count=true               | metric: it needs format=prometheus
          format=prometheus&count=true      | format: prometheus needs metric
          format=prometheus&metric=m        | format: prometheus needs count
          format=prometheus&metric=m&value=a&count=true | value: not with count
          waitSeconds=1&limit=1             | waitSeconds: a page
          waitSeconds=1&resourceVersion=5&resourceVersionMatch=Exact | waitSeconds: an Exact
          """)
  void aCombinationWithNoClearMeaningGets400(String query, String problem) {
    assertThat(failure(400, get(widgets.path(), query))).startsWith("invalid " + problem);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "single=true",
        "sortBy=spec.size",
        "count=true",
        "groupBy=a",
        "offset=0",
        "allowedOnly=true",
        "format=prometheus&metric=m&value=a"
      })
  void whatNeedsAListGets400OnAGet(String query) {
    assertThat(failure(400, get(widgets.object("a"), query))).endsWith("only on a list");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          resourceVersionMatch | resourceVersionMatch=Newest&resourceVersion=5
          resourceVersionMatch | resourceVersionMatch=NotOlderThan
          resourceVersionMatch | resourceVersionMatch=Exact&resourceVersion=0
          resourceVersionMatch | resourceVersionMatch=NotOlderThan&resourceVersion=0&continue=x
          resourceVersionMatch | watch=true&sendInitialEvents=true
          resourceVersionMatch | watch=true&resourceVersionMatch=NotOlderThan
          resourceVersionMatch | watch=true&sendInitialEvents=true&resourceVersionMatch=Exact
          sendInitialEvents    | sendInitialEvents=true
          """)
  void contradictoryVersionOptionsGet422(String field, String query) {
    Response refused = get(widgets.path(), query);

    failure(422, refused);
    refused.then().body("reason", equalTo("Invalid"), "details.causes.field", contains(field));
  }

  @ParameterizedTest
  @CsvSource({
    "widgets, fieldSelector=spec.secret=x, drop",
    "widgets, fields=spec.secret, drop",
    "widgets, sortBy=spec.secret, drop",
    "widgets, groupBy=spec.secret, drop",
    "widgets, format=prometheus&metric=m&value=spec.secret, drop",
    "widgets, fields=metadata.managedFields, strip-bookkeeping",
    "kept, fieldSelector=spec.tier=web, keep",
    "kept, fields=status, keep",
    "kept, sortBy=spec.tier, keep"
  })
  void aTrimmedFieldGets400AndItsSettingIsNamed(String cache, String query, String setting) {
    assertThat(failure(400, get(caches.only(cache).path(), query)))
        .endsWith("skim.resources." + cache + "." + setting);
  }

  @Test
  void aSelectorThatOnlyTheApiserverComputesIsRefusedRatherThanEmpty() {
    Feed nodes = caches.only("nodes");
    nodes.put("schedulable", "{}");

    assertThat(failure(400, get(nodes.path(), "fieldSelector=spec.unschedulable=false")))
        .contains("compare it with true");
    assertThat(names(get(nodes.path(), "fieldSelector=spec.unschedulable!=true")))
        .containsExactly("schedulable");
  }

  @Test
  void anUnknownParameterIsWarnedOf() {
    Response list = get(widgets.path(), "labelselector=none");

    assertThat(names(list)).containsExactly("a", "b");
    assertThat(list.header("Warning"))
        .isEqualTo("299 - \"unknown query parameter \\\"labelselector\\\"\"");
  }

  @Test
  void ofARepeatedParameterTheFirstCounts() {
    Response list = get(widgets.path(), "fieldSelector=spec.size=2&fieldSelector=spec.size=1");

    assertThat(names(list)).containsExactly("b");
    assertThat(list.header("Warning")).contains("fieldSelector is given more than once");
  }

  @ParameterizedTest
  @ValueSource(strings = {"labelSelector", "fieldSelector", "limit", "continue", "watch"})
  void aListOptionOnAGetIsIgnoredWithAWarning(String parameter) {
    Response object = get(widgets.object("a"), parameter + "=nonsense");

    assertThat(Json.name(body(object))).isEqualTo("a");
    assertThat(object.header("Warning")).contains(parameter + " is ignored");
  }

  @Test
  void aComparisonNeedsNoPercentEncoding() throws IOException {
    assertThat(asTyped("?fieldSelector=spec.size>1&format=tsv&fields=metadata.name"))
        .startsWith("HTTP/1.0 200")
        .endsWith("\r\n\r\nb\n");
  }

  @Test
  void badPercentEncodingGets400() throws IOException {
    assertThat(asTyped("?labelSelector=%zz"))
        .startsWith("HTTP/1.0 400")
        .contains("invalid labelSelector: bad percent-encoding");
  }

  /** Sends the query as curl would. Java's clients refuse one that is not a valid URI's. */
  private String asTyped(String query) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), RestAssured.port)) {
      String request = "GET " + widgets.path() + query + " HTTP/1.0\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
