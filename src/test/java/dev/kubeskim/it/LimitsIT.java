package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.SlowRead;
import dev.kubeskim.testbed.Watch;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The limits that are set under {@code skim.limits}. */
@Order(5)
class LimitsIT {

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final String small = cluster.namespace();
  private static final String large = cluster.namespace();
  private static final String path = widgets.path(small);
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets.createMany(small, 2, i -> "{}");
    SlowRead.fill(widgets, large);
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .set("skim.limits.streams", 3)
            .set("skim.limits.snapshots", 2)
            .set("skim.limits.buffered-bytes", "64K")
            .start();
  }

  @Test
  void watchesAndHeldRequestsShareOneLimit() {
    Http polling = skim.api().withHeader("If-None-Match", skim.api().get(path).header("ETag"));
    CompletableFuture<Reply> held = polling.getAsync(path, "waitSeconds", "80");
    try (Watch http = skim.api().watch(path);
        Watch socket = skim.api().watchWebSocket(path)) {
      skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isOne());

      assertOverLimit(skim.api().get(path, "watch", "true"), "skim.limits.streams");
      assertOverLimit(polling.get(path, "waitSeconds", "80"), "skim.limits.streams");
      skim.api().get(path).ok();
    }

    skim.eventually(() -> assertThat(skim.metric("skim_resource_watchers")).isZero());
    try (Watch watch = skim.api().watch(path)) {
      touch();
      watch.await("MODIFIED object-00000");
      held.join().expect(200);
    }
  }

  @Test
  void moreListsThanSnapshotsAreServedAndTheirTokensStillWork() {
    Reply first = firstPageAfterAWrite().ok();
    for (int i = 0; i < 4; i++) {
      firstPageAfterAWrite().ok();
    }

    String token = first.json().at("/metadata/continue").asText();
    assertThat(skim.api().get(path, "continue", token).names()).containsExactly("object-00001");
  }

  @Test
  void aClientThatStopsReadingIsShedFromAFullBufferLimit() {
    try (SlowRead stuck = SlowRead.of(skim.api().uri(widgets.path(large)))) {
      skim.eventually(() -> assertThat(skim.metric("skim_clients_shed_total")).isOne());

      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
      skim.api().get(path).ok();
      assertThatThrownBy(stuck::finish).isInstanceOf(UncheckedIOException.class);
    }
  }

  private static Reply firstPageAfterAWrite() {
    return skim.api().getCaughtUp(path, "limit", "1", "resourceVersion", Json.version(touch()));
  }

  private static JsonNode touch() {
    return widgets.patch(
        small, "object-00000", Map.of("spec", Map.of("at", Scratch.name("touch"))));
  }

  private static void assertOverLimit(Reply reply, String setting) {
    assertThat(reply.failure(429)).contains(setting);
    assertThat(reply.header("Retry-After")).isEqualTo("1");
  }
}
