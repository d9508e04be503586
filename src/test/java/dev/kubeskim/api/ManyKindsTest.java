package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.api.Api.query;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One list over several resources. */
@QuarkusTest
class ManyKindsTest {
  private static final String PATH = "/skim/v1/objects";
  private static final String ALL = "resources=*.example.com";

  @Inject Caches caches;
  @Inject FakeClock clock;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("east/a", "{'spec': {'size': 1}}");
    widgets.put("west/b", "{'spec': {'size': 3}}");
  }

  private Feed addGadgets() {
    Feed gadgets = caches.add("kept").sync();
    gadgets.put("west/c", "{'spec': {'size': 2}}");
    return gadgets;
  }

  @Test
  void itIsOneListInTheOrderOfTheResourcesNames() {
    addGadgets();
    caches.add("nodes").sync().put("node", "{}");

    Response list = get(PATH, "resources=Widget,nodes,*.example.com");

    assertThat(names(list)).containsExactly("c", "node", "a", "b");
    assertThat(body(list).path("kind").asText()).isEqualTo("List");
    assertThat(list.header("Skim-Trimmed")).isEqualTo("bookkeeping,keep,drop");
    assertThat(names(get(PATH, ALL + "&namespace=west&sortBy=-spec.size")))
        .containsExactly("b", "c");
    assertThat(names(get(PATH, ALL + "&offset=1&limit=1"))).containsExactly("a");
    assertThat(Json.name(body(get(PATH, ALL + "&fieldSelector=kind=Gadget&single=true"))))
        .isEqualTo("c");
    assertThat(failure(400, get(PATH, "resources=nodes&namespace=west")))
        .contains("nodes is in no namespace");
    assertThat(failure(400, get(PATH, ALL + "&groupBy=spec.tier")))
        .endsWith("skim.resources.kept.keep");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          400 | resources       | count=true
          400 | resources       | resources=
          400 | whole cluster   | resources=*
          400 | namespace       | resources=widgets&namespace=
          400 | watch           | resources=widgets&watch=true
          400 | continue        | resources=widgets&continue=x
          400 | resourceVersion | resources=widgets&resourceVersion=5
          403 | widgts          | resources=widgets,widgts.example.com
          403 | *.exmple.com    | resources=widgets,*.exmple.com
          403 | widgets.v2      | resources=widgets.v2.example.com
          """)
  void refuses(int code, String named, String query) {
    assertThat(failure(code, get(PATH, query))).contains(named);
  }

  @Test
  void hasNoTable() {
    failure(406, query(ALL).accept(Api.TABLE).get(PATH));
  }

  @Test
  void aResourceThatIsNotSyncedFailsItAndIsNamed() {
    Feed gadgets = caches.add("kept");
    assertThat(failure(503, get(PATH, ALL))).contains("gadgets.example.com");
    assertThat(names(get(PATH, "resources=widgets.example.com"))).hasSize(2);

    gadgets.discover();
    assertThat(failure(503, get(PATH, ALL))).contains("gadgets.example.com");

    gadgets.sync();
    assertThat(names(get(PATH, ALL))).hasSize(2);
  }

  @Test
  void itIsAsStaleAndAsNarrowAsAnyOfItsCaches() {
    clock.passSeconds(100);
    caches.add("scoped").sync();
    String both = "resources=widgets,gizmos";

    Response list = ok(get(PATH, both));

    assertThat(list.header("Skim-Trimmed")).isEqualTo("bookkeeping,drop");
    assertThat(list.header("Skim-Staleness")).isEqualTo("100");
    assertThat(list.header("Warning")).contains("may be stale: widgets.example.com");
    assertThat(list.header("Skim-Scope")).isEqualTo("mixed=gizmos.example.org");
    assertThat(get(PATH, "resources=gizmos").header("Skim-Scope"))
        .startsWith("namespaces=east%2Cwest&");
    failure(503, get(PATH, both + "&maxStalenessSeconds=60"));
    assertThat(failure(403, get(PATH, both + "&namespace=north")))
        .contains("skim.resources.scoped.namespaces");
  }

  @Test
  void aHeldRequestFollowsEveryResourceAsTheyComeAndGo() {
    Feed gadgets = addGadgets();
    CompletableFuture<Reply> held = hold();
    gadgets.put("west/d", "{}");
    assertThat(held.join().names()).containsExactly("c", "d", "a", "b");

    held = hold();
    gadgets.store().drop(SyncState.ABSENT, "the CRD is gone");
    assertThat(held.join().names()).containsExactly("a", "b");

    held = hold();
    gadgets.relist(gadgets.unseen("west/e", "{}"));
    assertThat(held.join().names()).containsExactly("e", "a", "b");
  }

  @Test
  void aNamespaceThatHasLeftOnlySomeCachesIsWarnedOfAndWakesNobody() {
    Feed gadgets = addGadgets();
    List.of(widgets, gadgets).forEach(feed -> select(feed, "east", "west"));
    CompletableFuture<Reply> held = hold();

    select(widgets, "east");
    Response midway = get(PATH, ALL);
    Reply due =
        streaming()
            .withHeader("If-None-Match", midway.header("ETag"))
            .get(PATH + "?waitSeconds=1&limit=9&" + ALL);
    select(gadgets, "east");

    assertThat(names(midway)).containsExactly("c", "a");
    assertThat(midway.header("Warning")).contains("joining or leaving");
    assertThat(due.expect(304).header("Warning")).contains("joining or leaving");
    assertThat(held.join().names()).containsExactly("a");
    assertThat(held.join().header("Warning")).isNull();
  }

  private static void select(Feed feed, String... namespaces) {
    assertThat(feed.store().cover(Coverage.of(Set.of(namespaces), Map.of()), List.of())).isTrue();
  }

  private CompletableFuture<Reply> hold() {
    String etag = get(PATH, ALL).header("ETag");
    CompletableFuture<Reply> held =
        streaming().withHeader("If-None-Match", etag).getAsync(PATH + "?waitSeconds=60&" + ALL);
    widgets.awaitHeldRequest();
    return held;
  }

  @Test
  void itsParametersAreIgnoredWithAWarningElsewhere() {
    Response list = get(widgets.path(), "namespace=west&allowedOnly=true");

    assertThat(names(list)).containsExactly("a", "b");
    assertThat(list.header("Warning")).contains("namespace is ignored");
  }
}
