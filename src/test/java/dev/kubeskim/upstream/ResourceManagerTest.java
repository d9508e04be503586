package dev.kubeskim.upstream;

import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.streaming;
import static dev.kubeskim.testbed.Eventually.eventually;
import static io.restassured.RestAssured.given;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;

import dev.kubeskim.api.Caches;
import dev.kubeskim.api.FakeClock;
import dev.kubeskim.api.Feed;
import dev.kubeskim.api.SilentSources;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Watch;
import io.quarkus.test.common.http.TestHTTPResource;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Resources come and go while the service runs. Each test begins with two, of one object each. */
@QuarkusTest
class ResourceManagerTest {
  @Inject Reflectors reflectors;
  @Inject Caches caches;
  @Inject SilentSources sources;
  @Inject FakeClock clock;

  @TestHTTPResource(value = "/metrics", management = true)
  URL metrics;

  private Feed widgets;
  private Feed gadgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("a", "{}");
    gadgets = caches.add("kept").sync();
    gadgets.put("b", "{}");
    awaitOpenSources(widgets, gadgets);
  }

  @Test
  void anAddedResourceGetsASourceMetricsAndADiscoveryEntry() {
    failure(403, get("/api/v1/nodes"));
    assertThat(metricsOf("nodes")).isEmpty();

    caches.reconcile(List.of(caches.spec("widgets"), caches.spec("kept"), caches.spec("nodes")));

    Feed nodes = caches.feed("nodes");
    awaitOpenSources(widgets, gadgets, nodes);
    failure(503, get(nodes.path()));
    nodes.sync().put("worker", "{}");
    assertThat(names(get(nodes.path()))).containsExactly("worker");
    assertThat(objectsGauge("nodes")).isOne();
    get("/api/v1").then().body("resources.name", contains("nodes"));
  }

  @Test
  void anUnchangedResourceKeepsItsCacheItsWatchAndItsMetrics() {
    try (Watch watch = streaming().watch(widgets.path())) {
      // Settings that are read again give equal specs, and not the same ones.
      caches.reconcile(
          List.of(as(caches.spec("widgets"), "widgets.example.com"), caches.spec("nodes")));

      awaitOpenSources(widgets, caches.feed("nodes"));
      widgets.put("c", "{}");
      watch.await("ADDED c");
      assertThat(watch.summaries()).containsExactly("ADDED a", "ADDED c");
      assertThat(names(get(widgets.path()))).containsExactly("a", "c");
      assertThat(objectsGauge("widgets")).isEqualTo(2);
    }
  }

  @Test
  void aRemovedResourceEndsItsWatchesAndHeldRequests() {
    CompletableFuture<Reply> held =
        streaming()
            .withHeader("If-None-Match", get(widgets.path()).header("ETag"))
            .getAsync(widgets.path(), "waitSeconds", "60");
    try (Watch watch = streaming().watch(widgets.path())) {
      watch.await("ADDED a");
      widgets.awaitHeldRequest();

      caches.reconcile(List.of());

      assertThat(watch.awaitEnd()).isEqualTo(Watch.End.CLEAN);
      assertThat(watch.summaries()).containsExactly("ADDED a", "ERROR 410");
      assertThat(held.join().failure(403)).contains("is not cached");
    }
  }

  @Test
  void twoHundredRemovedResourcesAreAllCollected() {
    List<WeakReference<CachedResource>> removed = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      Feed feed = caches.only("kept");
      feed.put("a", "{}");
      feed.put("b", "{}");
      // These leave a cached response and a retained page.
      for (String limit : List.of("9", "9", "9", "1")) {
        streaming().get(feed.path(), "limit", limit).ok();
      }
      removed.add(new WeakReference<>(feed.store().resource()));
    }
    caches.reconcile(List.of());

    awaitOpenSources();
    eventually(
        () -> {
          System.gc();
          assertThat(removed).allMatch(reference -> reference.refersTo(null));
        });
  }

  @Test
  void aReplacedResourceSyncsAnewAndItsMetricsAndDiscoveryEntryFollow() {
    Set<String> series = metricsOf("widgets").keySet();

    caches.reconcile(
        List.of(as(caches.spec("widgets"), "things.example.com"), caches.spec("kept")));

    Feed things = caches.feed("widgets");
    awaitOpenSources(things, gadgets);
    failure(503, get(things.path()));
    assertThat(objectsGauge("widgets")).isZero();
    things.sync().put("x", "{}");
    things.put("y", "{}");
    assertThat(names(get(things.path()))).containsExactly("x", "y");
    failure(403, get(widgets.path()));
    assertThat(objectsGauge("widgets")).isEqualTo(2);
    assertThat(metricsOf("widgets")).containsOnlyKeys(series);
    get("/apis/example.com/v1").then().body("resources.name", contains("things", "gadgets"));
  }

  @Test
  void aRemovedResourceLosesItsSourceItsMetricsAndItsDiscoveryEntry() {
    assertThat(metricsOf("widgets")).isNotEmpty();

    caches.reconcile(List.of(caches.spec("kept")));

    awaitOpenSources(gadgets);
    failure(403, get(widgets.path()));
    assertThat(metricsOf("widgets")).isEmpty();
    assertThat(objectsGauge("kept")).isOne();
    assertThat(reflectors.stuckStores()).isEmpty();
    get("/apis/example.com/v1").then().body("resources.name", contains("gadgets"));
  }

  @Test
  void aReflectorIsStuckOnceItHasBeenIdleForAHeartbeatAndFiveMinutes() {
    clock.passSeconds(widgets.store().resource().spec().heartbeat().toSeconds() + 299);
    assertThat(reflectors.stuckStores()).isEmpty();

    gadgets.store().sync().noteActivity();
    clock.passSeconds(1);

    assertThat(reflectors.stuckStores()).containsExactly(widgets.store());
  }

  private void awaitOpenSources(Feed... feeds) {
    List<Store> stores = Stream.of(feeds).map(Feed::store).toList();
    eventually(() -> assertThat(sources.openStores()).hasSameElementsAs(stores));
  }

  /** The resource's series as Prometheus scrapes them, each with its value. */
  private Map<String, Double> metricsOf(String resource) {
    return given()
        .get(metrics)
        .asString()
        .lines()
        .filter(line -> line.startsWith("skim_resource_"))
        .filter(line -> line.contains("resource=\"" + resource + "\""))
        .map(line -> line.split(" ", -1))
        .collect(toMap(series -> series[0], series -> Double.valueOf(series[1])));
  }

  private Double objectsGauge(String resource) {
    return metricsOf(resource).get("skim_resource_objects{resource=\"" + resource + "\"}");
  }

  /** The same settings under the same name, but for {@code resource}. */
  private static ResourceSpec as(ResourceSpec spec, String resource) {
    return new ResourceSpec(
        spec.name(),
        spec.entry(),
        ResourceName.parse(resource),
        spec.namespaces(),
        spec.optionalNamespaces(),
        spec.namespaceSelector(),
        spec.labelSelector(),
        spec.fieldSelector(),
        spec.retention(),
        spec.indexes(),
        spec.skipUnchanged(),
        spec.optional(),
        spec.persist(),
        spec.maxBytes(),
        spec.heartbeat());
  }
}
