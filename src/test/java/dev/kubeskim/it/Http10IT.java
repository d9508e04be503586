package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.withoutListVersion;
import static dev.kubeskim.testbed.Pipeline.rest;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** HTTP/1.0 has no last chunk: a close ends a streamed body, and a reset breaks it off. */
class Http10IT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final Skim.Builder settings = Skim.on(cluster).resource("widgets", widgets);
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets.createMany(cluster.namespace(), 6, i -> Map.of("spec", "x".repeat(100_000)));
    skim = settings.start();
  }

  @ParameterizedTest
  @CsvSource({
    "'', close",
    "'', keep-alive",
    "watch=true&timeoutSeconds=1, close",
    "watch=true&timeoutSeconds=1, keep-alive"
  })
  void aWholeBodyEndsWithAClose(String query, String connection) throws IOException {
    try (Socket client = open(skim, query, connection)) {
      String[] reply = rest(client).split("\r\n\r\n", 2);

      assertThat(reply[0]).startsWith("HTTP/1.0 200").doesNotContainIgnoringCase("content-length");
      assertThat(withoutListVersion(reply[1]))
          .isEqualTo(withoutListVersion(skim.api().get(widgets.path() + "?" + query).text()));
    }
  }

  @Test
  void theDeathOfTheProcessIsAReset() throws IOException {
    try (Skim doomed = settings.start();
        Socket client = open(doomed, "watch=true", "close")) {
      assertThat(client.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.0 200");

      doomed.process().close();

      assertThatThrownBy(() -> rest(client)).hasMessage("Connection reset");
    }
  }

  private static Socket open(Skim server, String query, String connection) throws IOException {
    return Pipeline.open(
        server.api(),
        "GET %s?%s HTTP/1.0\r\nConnection: %s\r\n\r\n"
            .formatted(widgets.path(), query, connection));
  }
}
