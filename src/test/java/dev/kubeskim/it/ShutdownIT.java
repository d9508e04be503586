package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.SlowRead;
import dev.kubeskim.testbed.Watch;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ShutdownIT {
  private final ControlPlane cluster = ControlPlane.shared();
  private final Crd widgets = cluster.crd().install();
  private final String namespace = cluster.namespace();

  @Test
  void sigtermTurnsUnreadyThenEndsWatchesThenFinishesReadsThenExits() {
    int count = SlowRead.fill(widgets, namespace);
    String quiet = widgets.path("default");
    try (Skim skim =
            Skim.on(cluster)
                .resource("widgets", widgets)
                .set("quarkus.shutdown.delay", "5s")
                .start();
        Watch http = skim.api().watch(quiet);
        Watch socket = skim.api().watchWebSocket(quiet);
        SlowRead inFlight = SlowRead.of(skim.api().uri(widgets.path()))) {
      CompletableFuture<Reply> held =
          skim.api()
              .withHeader("If-None-Match", skim.api().get(quiet).header("ETag"))
              .getAsync(quiet, "waitSeconds", "600");
      skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isOne());

      skim.terminate();

      skim.eventually(() -> skim.management().get("/q/health/ready").expect(503));
      skim.management().get("/q/health/live").ok();
      skim.api().get(quiet).ok();
      assertThat(List.of(http, socket)).allMatch(Watch::isOpen);

      for (Watch watch : List.of(http, socket)) {
        assertThat(watch.awaitEnd()).isEqualTo(Watch.End.CLEAN);
        assertThat(watch.changes()).isEmpty();
      }
      held.join().expect(304);
      assertThat(Json.parse(inFlight.finish()).path("items").size()).isEqualTo(count);

      assertThat(skim.process().awaitExit().status()).isIn(0, 143);
      // Running into the time limit for reads in flight would be logged.
      assertThat(skim.log()).doesNotContain(" ERROR ");
    }
  }

  @Test
  void aClientThatNeverReadsDoesNotKeepItFromExiting() {
    SlowRead.fill(widgets, namespace);
    try (Skim skim = Skim.on(cluster).resource("widgets", widgets).start();
        SlowRead stuck = SlowRead.of(skim.api().uri(widgets.path()))) {
      skim.terminate();

      // Less than a pod's 30 s of grace, after which a stalled client is cut off in any case.
      assertThat(skim.process().awaitExit(Duration.ofSeconds(28)).status()).isIn(0, 143);
      assertThatThrownBy(stuck::finish).isInstanceOf(UncheckedIOException.class);
    }
  }
}
