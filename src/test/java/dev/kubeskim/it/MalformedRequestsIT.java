package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Multiplexed;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.RawReply;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is wrong with a request is told to its client, and is no error of the service's. */
class MalformedRequestsIT {
  @AutoClose private static final ScriptedWidgets widgets = new ScriptedWidgets();
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    skim = Skim.on(widgets).start();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "Host: a b\r\n",
        "Host: [::1\r\n",
        "Host: a:port\r\n",
        "Host: a:99999\r\n",
        "Host: a%\r\n",
        "Host: a%4\r\n"
      })
  void aMissingOrMalformedHostGets400AndLogsNothing(String host) throws IOException {
    for (Http port : List.of(skim.api(), skim.management())) {
      try (Socket client = Pipeline.open(port, "GET /version HTTP/1.1\r\n" + host + "\r\n")) {
        RawReply reply = RawReply.first(client);

        assertThat(reply.status()).isEqualTo(400);
        assertThat(Json.parse(reply.text()).path("message").asText()).contains("Host");
      }
    }
    assertThat(skim.log()).doesNotContain("ERROR", "\tat ");
  }

  @Test
  void theLimitOnHeadersIsTheSameOverHttp2() {
    try (Multiplexed http2 = new Multiplexed(skim.api())) {
      var within =
          http2.send(widgets.path(), Map.of("X-Padding", "x".repeat(30_000))).get().orElseThrow();
      var past =
          http2.send(widgets.path(), Map.of("X-Padding", "x".repeat(40_000))).get().orElseThrow();

      assertThat(within.response().statusCode()).isEqualTo(200);
      assertThat(past.response().statusCode()).isEqualTo(431);
      assertThat(past.finish().orElseThrow()).contains("32768 bytes");
    }
  }
}
