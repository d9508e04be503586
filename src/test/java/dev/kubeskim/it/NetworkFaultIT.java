package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Connections to the apiserver break or go silent, and the cache is listed again. */
@Order(4)
class NetworkFaultIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String NAME = "widgets";
  private static final int PAGE_SIZE = 500;

  private static Crd widgets;
  @AutoClose private static Relay relay;
  @AutoClose private static Skim skim;

  private final String namespace = cluster.namespace();
  private final String path = widgets.path(namespace);

  @BeforeAll
  static void start() {
    widgets = cluster.crd().install();
    relay = Relay.to(cluster);
    skim = Skim.on(relay.kubeconfig()).set("skim.heartbeat", "5s").resource(NAME, widgets).start();
  }

  @BeforeEach
  void cacheOneObject() {
    widgets.create(namespace, "first");
    skim.awaitEqualTo(widgets, path);
  }

  @AfterEach
  void followsTheApiserverAgain() {
    relay.thaw();
    widgets.create(namespace, "last");
    skim.awaitEqualTo(widgets);
    skim.awaitHeartbeat(NAME);
  }

  @Test
  void givesUpAWatchThatIsHalfOpen() {
    double errors = skim.metric("skim_resource_errors_total");

    relay.freeze();
    widgets.create(namespace, "unseen");

    skim.awaitEqualTo(widgets, path);
    assertThat(skim.metric("skim_resource_errors_total")).isGreaterThan(errors);
  }

  @Test
  void showsTheOldSnapshotOrTheNewWhenAListFreezesOnItsSecondPage() {
    byte[] noise = new byte[750_000];
    new Random(1).nextBytes(noise);
    widgets.createMany(namespace, PAGE_SIZE, i -> "{}");
    skim.awaitEqualTo(widgets, path);
    List<String> before = versions(skim.api());
    disconnect();
    widgets.patch(namespace, "first", "{'spec': {'page': 1}}");
    widgets.delete(namespace, "object-00100");
    widgets.patch(namespace, "object-00499", "{'spec': {'page': 2}}");
    widgets.create(namespace, "added");
    widgets.create(
        namespace, "the-largest", Map.of("spec", Base64.getEncoder().encodeToString(noise)));
    List<String> after = versions(cluster.admin());

    relay.thaw();
    relay.freezeAfter(600_000);
    AtomicInteger readsWhileFrozen = new AtomicInteger();
    Eventually.await()
        .pollInterval(Duration.ofMillis(50))
        .until(
            () -> {
              boolean frozen = relay.frozen() > 0;
              List<String> seen = versions(skim.api());
              assertThat(seen).isIn(before, after);
              if (frozen && seen.equals(before)) {
                readsWhileFrozen.incrementAndGet();
              }
              return seen.equals(after);
            });

    assertThat(readsWhileFrozen).hasPositiveValue();
  }

  @Test
  void dropsWhatWasDeletedWhileDisconnectedAndEndsWatches() {
    assertRelistEndsWatches(() -> widgets.delete(namespace, "first"));

    skim.api().get(widgets.path(namespace, "first")).failure(404);
  }

  @Test
  void replacesWhatWasMadeAgainWhileDisconnectedAndEndsWatches() {
    String oldUid = uid();

    assertRelistEndsWatches(
        () -> {
          widgets.delete(namespace, "first");
          widgets.create(namespace, "first");
        });

    assertThat(uid()).isNotEqualTo(oldUid);
  }

  @Test
  void leavesWatchesOpenThroughARelistThatFindsTheSame() {
    double relists = skim.metric("skim_resource_relists_total");
    try (Watch watch = skim.api().watch(path)) {
      // The list's version moves on, but not its content.
      cluster.configMaps().create(namespace, "elsewhere");
      relay.cut();
      skim.eventually(
          () -> assertThat(skim.metric("skim_resource_relists_total")).isGreaterThan(relists));
      widgets.create(namespace, "second");

      watch.awaitChanges(2);
      assertThat(watch.summaries()).containsExactly("ADDED first", "ADDED second");
      assertThat(watch.isOpen()).isTrue();
    }
  }

  private void assertRelistEndsWatches(Runnable whileDisconnected) {
    String version = skim.api().get(path).version();
    try (Watch open = skim.api().watch(path, "resourceVersion", version)) {
      disconnect();
      whileDisconnected.run();
      relay.thaw();

      assertThat(open.awaitEnd()).isEqualTo(Watch.End.CLEAN);
      assertThat(open.summaries()).containsExactly("ERROR 410");
    }
    try (Watch resumed = skim.api().watch(path, "resourceVersion", version)) {
      resumed.awaitEnd();
      assertThat(resumed.summaries()).containsExactly("ERROR 410");
    }
    skim.awaitEqualTo(widgets, path);
  }

  private static void disconnect() {
    relay.refuse();
    skim.awaitState(NAME, "stale");
  }

  private String uid() {
    return skim.api()
        .get(widgets.path(namespace, "first"))
        .ok()
        .json()
        .at("/metadata/uid")
        .asText();
  }

  private List<String> versions(Http server) {
    return server.get(path).items().stream()
        .map(item -> Json.name(item) + "@" + Json.version(item))
        .toList();
  }
}
