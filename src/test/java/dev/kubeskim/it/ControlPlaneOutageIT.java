package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The apiserver or etcd fails, under one process that is never restarted. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Order(1)
class ControlPlaneOutageIT {
  private static final String NAME = "widgets";

  @AutoClose private static ControlPlane cluster;
  @AutoClose private static Relay relay;
  @AutoClose private static Skim skim;
  private static Crd widgets;
  private static String namespace;

  @BeforeAll
  static void startWhileTheApiserverIsDown() {
    cluster = ControlPlane.start();
    relay = Relay.to(cluster);
    widgets = cluster.crd().install();
    namespace = cluster.namespace();
    widgets.create(namespace, "first");
    cluster.killApiserver();
    skim =
        Skim.on(relay.kubeconfig())
            .set("skim.heartbeat", "5s")
            .resource(NAME, widgets)
            .startUnready();
  }

  @AfterEach
  void followsTheApiserverAgain() {
    relay.thaw();
    widgets.create(namespace, Scratch.name("after"));
    skim.awaitEqualTo(widgets);
    skim.awaitHeartbeat(NAME);

    // That heartbeat may date from a probe that was sent during the outage.
    skim.eventually(
        () -> {
          assertThat(
                  skim.api()
                      .get(widgets.path(), "maxStalenessSeconds", "10")
                      .ok()
                      .header("Warning"))
              .isNull();
          assertThat(skim.metric("skim_resource_state", "state", "synced")).isOne();
          assertThat(skim.metric("skim_resource_state")).as("states at once").isOne();
        });
  }

  @Test
  @Order(1)
  void waitsForAnApiserverThatIsDownAtTheStart() {
    try {
      skim.eventually(() -> assertThat(skim.metric("skim_resource_errors_total")).isPositive());

      Reply reply = skim.api().get(widgets.path());
      assertThat(reply.failure(503)).contains("syncing");
      assertThat(reply.header("Retry-After")).isEqualTo("1");
      assertThat(skim.state(NAME)).startsWith("syncing: ");
      assertThat(skim.metric("skim_resource_staleness_seconds")).isNaN();
      skim.management().get("/q/health/ready").expect(503);
      skim.management().get("/q/health/live").ok();
    } finally {
      cluster.startApiserver();
    }
    skim.awaitReady();
  }

  @Test
  void servesAndSaysSoWhileTheApiserverIsDead() {
    Reply before = skim.api().get(widgets.path()).ok();
    double errors = skim.metric("skim_resource_errors_total");
    CompletableFuture<Reply> held =
        skim.api()
            .withHeader("If-None-Match", before.header("ETag"))
            .getAsync(widgets.path(), "waitSeconds", "80", "maxStalenessSeconds", "10");
    try (Watch patient = watchFrom(before);
        Watch strict = watchFrom(before, "maxStalenessSeconds", "10")) {
      cluster.killApiserver();
      try {
        assertOutageIsAnnounced(before);
        assertThat(skim.metric("skim_resource_errors_total")).isGreaterThan(errors);
        held.join().failure(503);
        strict.awaitEnd();
        assertThat(strict.summaries()).containsExactly("ERROR 503");
      } finally {
        cluster.startApiserver();
      }

      skim.awaitState(NAME, "synced");
      widgets.create(namespace, "revived");
      patient.awaitChanges(1);
      assertThat(patient.summaries()).containsExactly("ADDED revived");
    }
  }

  @Test
  void servesAndSaysSoWhileEtcdIsFrozen() {
    Reply before = skim.api().get(widgets.path()).ok();
    cluster.freezeEtcd();
    try {
      assertOutageIsAnnounced(before);
    } finally {
      cluster.thawEtcd();
    }
  }

  @Test
  void showsTheOldSnapshotOrTheNewWhenARelistFreezesHalfway() {
    String scope = cluster.namespace();
    String path = widgets.path(scope);
    widgets.createMany(scope, 100, i -> Map.of("spec", Map.of("padding", "x".repeat(10_000))));
    skim.awaitEqualTo(widgets);
    Reply before = skim.api().get(path);
    double relists = skim.metric("skim_resource_relists_total");

    try (Watch watch = watchFrom(before)) {
      // Unlike a refusal, a silent network lets little back-off build up.
      relay.blackhole();
      widgets.patch(scope, "object-00000", "{'spec': {'size': 1}}");
      widgets.delete(scope, "object-00050");
      widgets.patch(scope, "object-00099", "{'spec': {'size': 2}}");
      widgets.create(scope, "added");
      List<String> after = versions(cluster.admin().get(path));
      // A new apiserver has no events from before its start, so only a list can close the gap.
      cluster.killApiserver();
      cluster.startApiserver();
      relay.refuse();
      relay.thaw();
      relay.freezeAfter(500_000);

      AtomicInteger readsWhileFrozen = new AtomicInteger();
      Eventually.await()
          .until(
              () -> {
                boolean frozen = relay.frozen() > 0;
                List<String> seen = versions(skim.api().get(path));
                assertThat(seen).isIn(versions(before), after);
                if (frozen && !seen.equals(after) && readsWhileFrozen.incrementAndGet() == 5) {
                  relay.cut();
                }
                return seen.equals(after);
              });

      assertThat(readsWhileFrozen).hasPositiveValue();
      watch.awaitChanges(4);
      assertThat(watch.summaries())
          .containsExactlyInAnyOrder(
              "MODIFIED object-00000",
              "DELETED object-00050",
              "MODIFIED object-00099",
              "ADDED added");
      assertThat(skim.metric("skim_resource_relists_total")).isEqualTo(relists + 1);
    }
  }

  private static List<String> versions(Reply list) {
    return list.items().stream().map(item -> Json.name(item) + "@" + Json.version(item)).toList();
  }

  /** Checks every read and health probe from the first warning until the cache is 10 s stale. */
  private static void assertOutageIsAnnounced(Reply before) {
    skim.awaitState(NAME, "stale");
    Eventually.await()
        .pollInterval(Duration.ofMillis(300))
        .until(
            () -> {
              Reply list = skim.api().get(widgets.path());
              Reply get = skim.api().get(widgets.path(namespace, "first")).ok();
              assertThat(list.items()).isEqualTo(before.items());
              assertThat(list.header("Warning")).startsWith("299 - \"");
              assertThat(get.header("Warning")).startsWith("299 - \"");
              skim.management().get("/q/health/ready").ok();
              skim.management().get("/q/health/live").ok();
              return Double.parseDouble(list.header("Skim-Staleness")) > 10;
            });

    assertThat(skim.api().get(widgets.path(), "maxStalenessSeconds", "10").failure(503))
        .contains("maxStalenessSeconds");
    skim.api().get(widgets.path(), "maxStalenessSeconds", "3600").ok();
    assertThat(skim.metric("skim_resource_state", "state", "stale")).isOne();
    assertThat(skim.metric("skim_resource_staleness_seconds")).isGreaterThan(10);
  }

  private static Watch watchFrom(Reply list, String... query) {
    return skim.api().watch(widgets.path() + "?resourceVersion=" + list.version(), query);
  }
}
