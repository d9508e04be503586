package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Browser;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The status page in a browser. docs/status.png is the top of target/status-synced.png. */
class StatusPageIT {
  private static final String RELEASES_PATH = "/apis/fleet.example.com/v1/releases";
  private static final String MARKUP = "<img src=x onerror=document.write(1)>";
  private static final String SECRET = "a-value-that-is-nobodys-business";

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();

  /** With a typo in each setting that takes paths, and one resource that does not exist. */
  @AutoClose private static Skim mistaken;

  @AutoClose private static final Relay relay = Relay.to(cluster);

  @BeforeAll
  static void start() {
    widgets.create(
        cluster.namespace(),
        SECRET,
        Map.of(
            "metadata", Map.of("labels", Map.of("owner", SECRET)),
            "spec", Map.of("size", 1, "notes", SECRET.repeat(100), MARKUP, SECRET.repeat(10))));
    mistaken =
        Skim.on(relay.kubeconfig())
            .resource(
                "widgets",
                widgets,
                "keep=spec,status.phaze",
                "drop=spec.size,spec.colur",
                "indexes=spec.notes,spec.ownr")
            .resource("missing", "missing.example.com", "optional=true")
            .start();
  }

  @Test
  void showsTheDemoSyncedAndThenInAnOutage() {
    Browser browser = Browser.find();
    cluster.loadReleases(300);
    try (Relay network = Relay.to(cluster);
        Skim demo =
            Skim.on(network.kubeconfig())
                .env("QUARKUS_CONFIG_LOCATIONS", Scratch.ROOT.resolve("application.properties"))
                .start();
        Watch watch = demo.api().watch(RELEASES_PATH)) {
      demo.awaitState("configmaps", "synced");
      int objects = cluster.admin().get(RELEASES_PATH).items().size();

      assertThat(render(browser, demo, "synced"))
          .contains("releases.fleet.example.com", ">synced<", "status.conditions", "class=\"bar\"")
          .containsPattern("Objects</dt><dd[^>]*>" + objects + "<")
          .containsPattern("Watchers</dt><dd[^>]*>1<")
          .doesNotContain(">stale<", "typo", "undefined", "NaN");

      network.refuse();
      demo.awaitState("releases", "stale");
      demo.awaitState("configmaps", "stale");

      assertThat(render(browser, demo, "outage"))
          .contains(">stale<")
          .containsPattern("class=\"trouble stale\">[^<]+")
          .containsPattern("Objects</dt><dd[^>]*>" + objects + "<")
          .doesNotContain(">synced<");
    }
  }

  @Test
  void showsMarkupInAFieldsNameAsTextAndNoValues() {
    assertThat(render(Browser.find(), mistaken, "mistaken"))
        .contains("&lt;img src=x", "status.phaze matches no object", ">never<")
        .doesNotContain("<img", SECRET, "undefined", "NaN");
  }

  @Test
  void thePageMayLoadNothingFromElsewhere() {
    Reply page = mistaken.management().get("/q/status").ok();

    assertThat(page.header("Content-Security-Policy")).startsWith("default-src 'none'");
    assertThat(page.text()).doesNotContain("://");
  }

  @Test
  void theDataSaysWhereTheBytesAreAndHoldsNoValues() {
    JsonNode status = widgetsStatus();

    assertThat(status.path("objects").asInt()).isOne();
    assertThat(status.path("heldBytes").asLong())
        .isEqualTo(mistaken.api().get(widgets.path()).items().get(0).toString().length())
        .isLessThan(status.path("receivedBytes").asLong());
    assertThat(status.at("/fields/0/path").asText()).isEqualTo("spec.notes");
    assertThat(status.at("/fields/0/bytes").asInt()).isBetween(3200, 3220);
    for (String path : List.of("/q/status.json", "/q/metrics", "/q/health")) {
      assertThat(mistaken.management().get(path).text()).doesNotContain(SECRET);
    }
  }

  @Test
  void aPathThatMatchesNoObjectIsFlaggedAndLoggedOnce() {
    List<String> typos = List.of("status.phaze", "spec.colur", "spec.ownr");
    double errors = mistaken.metric("skim_resource_errors_total", "resource", "widgets");

    relay.cut();
    mistaken.eventually(
        () -> {
          assertThat(mistaken.metric("skim_resource_errors_total", "resource", "widgets"))
              .isGreaterThan(errors);
          assertThat(widgetsStatus().path("state").asText()).isEqualTo("synced");
        });

    assertThat(widgetsStatus().path("unmatchedPaths").findValuesAsText("path"))
        .containsExactlyInAnyOrderElementsOf(typos);
    assertThat(widgetsStatus().at("/lastError/message").asText()).isNotBlank();
    typos.forEach(typo -> assertThat(mistaken.log()).containsOnlyOnce(typo));
  }

  private static JsonNode widgetsStatus() {
    JsonNode status = mistaken.management().get("/q/status.json").ok().json();
    return Json.elements(status.path("resources")).stream()
        .filter(resource -> resource.path("name").asText().equals("widgets"))
        .findFirst()
        .orElseThrow();
  }

  /** What the page's script has drawn. */
  private static String render(Browser browser, Skim skim, String name) {
    String dom = browser.render(skim.management().uri("/q/status"));
    browser.screenshot(dom, Scratch.ROOT.resolve("target/status-" + name + ".png"));
    return dom.substring(dom.indexOf("<main>"), dom.indexOf("</main>"));
  }
}
