package dev.kubeskim.api;

import static dev.kubeskim.api.Api.body;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.api.Api.streaming;
import static io.restassured.RestAssured.given;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.OverBudgetException;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.config.Variables;
import dev.kubeskim.testbed.Browser;
import dev.kubeskim.testbed.Metrics;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import io.quarkus.test.common.http.TestHTTPResource;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.net.URI;
import java.net.URL;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The metrics and the status page, with many resources, and as resources come and go. */
@QuarkusTest
class ManagementTest {
  @Inject Caches caches;
  @Inject Catalog catalog;
  @Inject FakeClock clock;

  @TestHTTPResource(value = "/", management = true)
  URL management;

  @BeforeEach
  void stopTheCachesOfOtherTests() {
    caches.reconcile(List.of());
  }

  @AfterEach
  void forgetTheCachesThatHaveNoReflectors() {
    catalog.replace(List.of(), List.of(), Membership.NONE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void noSeriesOutlivesItsResourceEvenIfARequestDoes(boolean replaced) {
    Feed widgets = caches.only("widgets");
    CompletableFuture<Reply> held =
        streaming()
            .withHeader("If-None-Match", ok(get(widgets.path())).header("ETag"))
            .getAsync(widgets.path(), "waitSeconds", "60");
    widgets.awaitHeldRequest();
    assertThat(scrape().value("skim_requests_total", "resource", "widgets", "code", "200")).isOne();

    caches.reconcile(List.of());
    held.join().failure(403);
    if (replaced) {
      caches.add("widgets");
    }

    assertThat(scrape().series("skim_requests_total", "resource", "widgets")).isEmpty();
    assertThat(scrape().text().contains("widgets")).isEqualTo(replaced);
    caches.reconcile(List.of());
  }

  @Test
  void aResourceCalledNoneSharesItsSeriesWithUnmatchedRequests() {
    serve("skim.resources.none.resource=widgets.example.com");
    Feed none = caches.feed("none").sync();
    String[] labels = {"resource", "none", "verb", "get", "code", "404"};
    double before = scrape().sum("skim_requests_total", labels);

    get(none.object("missing"));

    assertThat(scrape().series("skim_requests_total", labels)).hasSize(1);
    assertThat(scrape().sum("skim_requests_total", labels)).isEqualTo(before + 1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"text/plain", "application/openmetrics-text; version=1.0.0; charset=utf-8"})
  void eachOf500ResourcesHasItsSeriesInBothFormats(String format) {
    serveACrowd();

    Metrics metrics = new Metrics(given().accept(format).get(page("metrics")).asString());

    assertThat(metrics.series("skim_resource_state")).hasSize(500 * SyncState.values().length);
    assertThat(metrics.sum("skim_resource_state", "state", "synced")).isEqualTo(497);
    assertThat(metrics.value("skim_resource_relists_total", "resource", "tenants")).isEqualTo(300);
    assertThat(metrics.value("skim_resource_staleness_seconds", "resource", member(400))).isNaN();
  }

  @Test
  void theBriefDataLeavesOutWhatIsCostlyAndANameGivesOneResourceInFull() {
    serveACrowd();

    JsonNode brief = body(given().get(page("status.json?brief=true"))).path("resources");
    JsonNode one = body(given().get(page("status.json?name=tenants"))).path("resources");

    assertThat(brief).hasSize(500).noneMatch(each -> each.has("fields") || each.has("namespaces"));
    assertThat(one).hasSize(1);
    assertThat(one.at("/0/namespaces")).hasSize(300);
    assertThat(one.at("/0/unsyncedNamespaces").findValuesAsText("name"))
        .containsExactlyInAnyOrder("team-7", "team-250");
    assertThat(body(given().get(page("status.json"))).path("resources"))
        .hasSize(500)
        .allMatch(each -> each.has("fields"));
  }

  @Test
  void thePageOf500PutsWhatIsWrongFirstAndFoldsTheRest() {
    serveACrowd();

    String page = render("status", "crowd");

    List<String> rows =
        Pattern.compile("class=\"name\">([^<]+)")
            .matcher(page)
            .results()
            .map(row -> row.group(1))
            .toList();
    assertThat(rows)
        .hasSize(501)
        .startsWith(member(400), member(300), "tenants", member(200), "all: 496 resources");
    assertThat(page)
        .contains("4 of 500 resources need attention", "2 of 300 namespaces not synced")
        .contains("answered 403 &lt;b&gt;", "Snapshot on disk: no space left")
        .doesNotContain("<b>", " open", "team-250", "class=\"bar\"", "undefined", "NaN");
  }

  @Test
  void aLinkOpensOneResourceAndItsNamespacesAreGroupedByWhatIsWrong() {
    serveACrowd();

    assertThat(render("status?name=tenants", "tenants"))
        .contains("in 300 namespaces", "labels tier=gold", "from skim.resources.tenants")
        .containsPattern("<b[^>]*>(team-7, team-250|team-250, team-7)</b> . stale: refused")
        .containsOnlyOnce(" open")
        .contains("spec.size")
        .doesNotContain("undefined", "NaN");
  }

  @Test
  void aLinkToAFoldedResourceOpensItsGroupAndHidesTheOthers() {
    serveACrowd();

    String page = render("status?name=" + member(123), "folded");

    assertThat(page).contains("class=\"group\" open", "from skim.resources.all");
    assertThat(Pattern.compile("<details[^>]* hidden").matcher(page).results()).hasSize(499);
  }

  @Test
  void thePageShowsWhyTheWildcardsMayBeIncomplete() {
    Set<String> pastLimit = Set.of("hats.a.io");
    catalog.replace(
        List.of(),
        List.of(),
        new Membership(
            List.of(),
            Set.of(),
            7,
            pastLimit,
            Map.of(),
            List.of(),
            Set.of(),
            List.of(),
            List.of("nothing in *.b.io"),
            "<b>refused"));

    assertThat(render("status", "notices"))
        .contains(
            "present members: &lt;b&gt;refused",
            "the limit of 7 leaves no room for hats.a.io",
            "nothing in *.b.io");
    assertThat(scrape().value("skim_wildcard_unmatched")).isOne();
    assertThat(scrape().value("skim_wildcard_past_limit")).isOne();
  }

  @Test
  void thePageShowsThePoolWhatDidNotFitAndWhichNamespacesAreLeftOut() {
    serve(
        """
        skim.resources.big.resource=widgets.example.com
        skim.resources.big.max-bytes=1Ki
        skim.resources.some.resource=gizmos.example.org
        skim.resources.some.namespaces=east,west,north
        skim.resources.some.optional-namespaces=true
        """);
    Feed big = caches.feed("big").sync();
    assertThatThrownBy(() -> big.put("a", Map.of("spec", Map.of("notes", "x".repeat(5000)))))
        .isInstanceOf(OverBudgetException.class);
    Feed some = caches.feed("some").sync();
    some.store("west").drop(SyncState.FAILED, "forbidden");

    assertThat(render("status", "short"))
        .containsPattern("Memory pool</dt><dd[^>]*><span[^>]*>[\\d.]+ \\w+ of [\\d.]+ \\wiB<")
        .containsPattern("Memory limit needed</dt><dd[^>]*>212Mi<")
        .containsPattern("of what did not fit</caption><tr[^>]*><th[^>]*>spec.notes<")
        .containsPattern("west</b> . left out: forbidden")
        .contains("1 of 3 namespaces left out")
        .doesNotContain("not synced", "undefined", "NaN");
  }

  /** 500 resources, of which four have something wrong, and one has 300 namespaces. */
  private void serveACrowd() {
    serve(
        IntStream.range(1, 500)
                .mapToObj(i -> "widgets.g%s.example".formatted(i))
                .collect(joining(",", "skim.resources.all.resource=", "\n"))
            + "skim.resources.tenants.resource=gizmos.example.org\n"
            + "skim.resources.tenants.label-selector=tier=gold\n"
            + "skim.resources.tenants.namespaces="
            + IntStream.range(0, 300).mapToObj(i -> "team-" + i).collect(joining(",")));
    catalog.resources().forEach(resource -> new Feed(catalog, resource).sync());
    caches.feed(member(200)).store().saveFailure("no space left");
    caches.feed(member(300)).store().drop(SyncState.ABSENT, "the apiserver does not serve it");
    caches.feed(member(400)).store().drop(SyncState.FAILED, "the apiserver answered 403 <b>");
    Feed tenants = caches.feed("tenants");
    tenants.put("team-1/a", Map.of("spec", Map.of("size", 1)));
    tenants.store("team-7").sync().fail(SyncState.FAILED, "refused");
    tenants.store("team-250").sync().fail(SyncState.FAILED, "refused");
  }

  private static String member(int number) {
    return "all/widgets.g%s.example".formatted(number);
  }

  private void serve(String properties) {
    catalog.replace(
        Variables.read(Scratch.file("application.properties", properties).getParent(), Map.of())
            .resources()
            .stream()
            .map(spec -> new CachedResource(spec, clock))
            .toList(),
        List.of(),
        Membership.NONE);
  }

  private Metrics scrape() {
    return new Metrics(ok(given().get(page("metrics"))).asString());
  }

  private URI page(String path) {
    return URI.create(management.toString()).resolve("/q/" + path);
  }

  /** What the page's script has drawn. */
  private String render(String path, String name) {
    Browser browser = Browser.find();
    String dom = browser.render(page(path));
    browser.screenshot(dom, Scratch.ROOT.resolve("target/status-" + name + ".png"));
    return dom.substring(dom.indexOf("<main>"), dom.indexOf("</main>"));
  }
}
