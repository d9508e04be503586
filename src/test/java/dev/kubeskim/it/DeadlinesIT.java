package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.RawReply;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.SlowRead;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** With memory to spare, only the deadlines end a client. One test has them all, to wait once. */
@Order(5)
class DeadlinesIT {
  /** A little over the long chunk and the reservation that one slow reader of a list holds. */
  private static final int ONE_READER = 170 << 10;

  @AutoClose private final ScriptedWidgets widgets = new ScriptedWidgets();

  @Test
  void unfinishedRequestsAndStalledReadersAreCutOffAndIdleOrSlowOnesAreNot() throws Exception {
    SlowRead.fill(widgets, "large");
    try (Skim secure = Skim.on(widgets).tls().set("quarkus.tls.api.reload-period", "1s").start();
        Skim skim = Skim.on(widgets).start();
        Socket idle = Pipeline.open(skim.api(), Crowd.get("/version"));
        Socket returning = Pipeline.open(skim.api(), Crowd.get(widgets.path("large")));
        SlowRead stalled = SlowRead.of(skim.api().uri(widgets.path("large")));
        Crowd api = Crowd.at(skim).send(1, "").send(1, Crowd.head("/version"));
        Crowd management = Crowd.at(skim.management()).send(1, Crowd.head("/q/health"))) {
      assertThat(RawReply.first(idle).status()).isEqualTo(200);

      CompletableFuture<Void> over = new CompletableFuture<>();
      FutureTask<String> trickled = new FutureTask<>(() -> trickleASecondList(returning, over));
      new Thread(trickled).start();

      secure.rotateCertificate();
      secure.eventually(() -> secure.api().get("/version").ok());
      assertThat(lifeOfSilentConnection(secure)).isGreaterThan(Duration.ofSeconds(29));
      assertThat(api.statuses()).isEqualTo(Map.of(Crowd.CUT_OFF, 2));
      assertThat(management.statuses()).isEqualTo(Map.of(Crowd.CUT_OFF, 1));
      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isLessThan(ONE_READER));
      over.completeOnTimeout(null, 3, SECONDS);
      assertThat(trickled.get().endsWith("\r\n0\r\n\r\n")).isTrue();
      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
      assertThatThrownBy(stalled::finish).isInstanceOf(UncheckedIOException.class);

      idle.getOutputStream().write(Crowd.get("/version").getBytes(UTF_8));
      assertThat(RawReply.first(idle).status()).isEqualTo(200);
    }
  }

  /** At 4 KiB a second, which does not take half of a long send queue within the deadline. */
  private String trickleASecondList(Socket client, Future<Void> over) throws Exception {
    RawReply.first(client);
    String list = Crowd.get(widgets.path("large"));
    String last = Crowd.get(widgets.path("large"), "Connection: close");
    client.getOutputStream().write((list + last).getBytes(UTF_8));
    while (!over.isDone()) {
      client.getInputStream().skipNBytes(1 << 10);
      Thread.sleep(250);
    }
    return Pipeline.rest(client);
  }

  /** A busy machine can only make it longer. */
  private static Duration lifeOfSilentConnection(Skim skim) {
    long began = System.nanoTime();
    try (Crowd silent = Crowd.at(skim.api()).send(1, "")) {
      assertThat(silent.statuses()).isEqualTo(Map.of(Crowd.CUT_OFF, 1));
    }
    return Duration.ofNanos(System.nanoTime() - began);
  }
}
