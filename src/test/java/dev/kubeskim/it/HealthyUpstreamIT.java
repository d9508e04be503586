package dev.kubeskim.it;

import static dev.kubeskim.testbed.Call.LIST;
import static dev.kubeskim.testbed.Call.PROBE;
import static dev.kubeskim.testbed.Call.WATCH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Exchange;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Interposer;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a reflector asks of a healthy apiserver, and what its metrics then say. */
class HealthyUpstreamIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  private static Crd selected;
  private static Crd named;
  private static Crd busy;
  @AutoClose private static Interposer interposer;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    selected = cluster.crd().install();
    named = cluster.crd().install();
    busy = cluster.crd().install();
    interposer = Interposer.to(cluster);
    skim =
        Skim.on(interposer.kubeconfig())
            .set("skim.heartbeat", "5s")
            .resource(
                "selected", selected, "label-selector=tier=web", "field-selector=metadata.name!=x")
            .resource("named", named, "field-selector=metadata.namespace!=x,metadata.name=only")
            .resource("busy", busy, "keep=spec.size", "max-bytes=1M")
            .start();
  }

  @Test
  void listsInPagesAtThePresentVersion() {
    Exchange list = interposer.route(selected.path()).await(LIST, 1).get(0);

    assertThat(list.query("limit")).asInt().isGreaterThan(1);
    assertThat(list.query("resourceVersion")).isNull();
    assertThat(list.query("labelSelector")).isEqualTo("tier=web");
  }

  @Test
  void watchesWithBookmarksForAtMostOneHeartbeat() {
    Exchange watch = interposer.route(selected.path()).await(WATCH, 1).get(0);

    assertThat(watch.query("allowWatchBookmarks")).isEqualTo("true");
    assertThat(watch.query("timeoutSeconds")).asInt().as("5 s less the list's").isBetween(1, 5);
    assertThat(watch.query("fieldSelector")).isEqualTo("metadata.name!=x");
  }

  @Test
  void probesForOneObjectWithNeitherSelectorsNorAVersion() {
    List<Exchange> probes = interposer.route(selected.path()).await(PROBE, 2);

    assertThat(probes.get(0).query("resourceVersionMatch"))
        .as("the count at the list")
        .isEqualTo("Exact");
    assertThat(probes.get(1)).hasToString("GET " + selected.path() + "?limit=1");
  }

  @Test
  void probesWithTheSelectorOnTheNameThatRbacMayNeed() {
    Exchange probe = interposer.route(named.path()).await(PROBE, 1).get(0);

    assertThat(probe.query("fieldSelector")).isEqualTo("metadata.name=only");
  }

  @Test
  void keepsAQuietResourceFreshWithoutRelisting() {
    interposer.route(selected.path()).await(PROBE, 3);

    skim.eventually(
        () -> {
          Reply reply = skim.api().get(selected.path(), "maxStalenessSeconds", "10").ok();
          assertThat(reply.header("Warning")).isNull();
          assertThat(Double.parseDouble(reply.header("Skim-Staleness"))).isBetween(0.0, 10.0);
        });
    assertThat(metric("selected", "relists_total")).isOne();
    assertThat(metric("selected", "errors_total")).isZero();
  }

  @Test
  void countsObjectsEventsAndBytes() {
    String namespace = cluster.namespace();
    double received = metric("busy", "received_bytes_total");
    Map<String, ?> padded = Map.of("spec", Map.of("size", 1, "padding", "x".repeat(50_000)));

    busy.create(namespace, "kept", padded);
    busy.create(namespace, "deleted", padded);
    busy.patch(namespace, "kept", "{'spec': {'size': 2}}");
    busy.delete(namespace, "deleted");
    skim.awaitEqualTo(busy);

    skim.eventually(() -> assertThat(metric("busy", "events_total")).isEqualTo(4));
    assertThat(metric("busy", "objects")).isOne();
    assertThat(metric("busy", "received_bytes_total") - received).isGreaterThan(4 * 50_000);
    assertThat(metric("busy", "held_bytes"))
        .isEqualTo(skim.api().get(busy.path(namespace, "kept")).ok().text().strip().length());
    assertThat(metric("busy", "max_bytes")).isEqualTo(1 << 20);
    assertThat(metric("selected", "events_total")).isZero();
  }

  @Test
  void countsWatchersAndHeldRequestsWhileTheyLast() {
    Http unchanged =
        skim.api().withHeader("If-None-Match", skim.api().get(named.path()).header("ETag"));
    CompletableFuture<Reply> held = unchanged.getAsync(named.path(), "waitSeconds", "80");
    try (Watch watch = skim.api().watch(named.path())) {
      awaitClients(1);
      assertThat(metric("busy", "watchers")).isZero();

      named.create(cluster.namespace(), "only");
      watch.await("ADDED only");
      held.join().expect(200);
    }
    awaitClients(0);
  }

  private static void awaitClients(int count) {
    skim.eventually(
        () -> {
          assertThat(metric("named", "watchers")).isEqualTo(count);
          assertThat(metric("named", "held_requests")).isEqualTo(count);
        });
  }

  private static double metric(String resource, String name) {
    return skim.metric("skim_resource_" + name, "resource", resource);
  }
}
