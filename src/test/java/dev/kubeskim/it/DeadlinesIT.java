package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.RawReply;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.SlowRead;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** With memory to spare, only the deadlines end a client. One test has them all, to wait once. */
@Order(5)
class DeadlinesIT {
  @AutoClose private final ScriptedWidgets widgets = new ScriptedWidgets();

  @Test
  void unfinishedRequestsAndStalledReadersAreCutOffAndAnIdleConnectionIsNot() throws IOException {
    SlowRead.fill(widgets, "large");
    try (Skim secure = Skim.on(widgets).tls().set("quarkus.tls.api.reload-period", "1s").start();
        Skim skim = Skim.on(widgets).start();
        Socket idle = Pipeline.open(skim.api(), Crowd.get("/version"));
        SlowRead stalled = SlowRead.of(skim.api().uri(widgets.path("large")));
        Crowd api = Crowd.at(skim).send(1, "").send(1, Crowd.head("/version"));
        Crowd management = Crowd.at(skim.management()).send(1, Crowd.head("/q/health"))) {
      assertThat(RawReply.first(idle).status()).isEqualTo(200);

      secure.rotateCertificate();
      secure.eventually(() -> secure.api().get("/version").ok());
      assertThat(lifeOfSilentConnection(secure)).isGreaterThan(Duration.ofSeconds(29));
      assertThat(api.statuses()).isEqualTo(Map.of(Crowd.CUT_OFF, 2));
      assertThat(management.statuses()).isEqualTo(Map.of(Crowd.CUT_OFF, 1));
      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
      assertThatThrownBy(stalled::finish).isInstanceOf(UncheckedIOException.class);

      idle.getOutputStream().write(Crowd.get("/version").getBytes(UTF_8));
      assertThat(RawReply.first(idle).status()).isEqualTo(200);
    }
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
