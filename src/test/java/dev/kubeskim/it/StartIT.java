package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the process makes of YAML, of too small a heap and of a port that is in use. */
class StartIT {
  @Test
  void theServiceAndTheCommandsReadTheSameYaml() {
    Path yaml =
        Scratch.file(
            "limits.yaml",
            """
            skim:
              resources:
                widgets:
                  namespaces: [east, no]
            quarkus:
              log:
                console:
                  format: "from YAML %s%n"
            """);
    try (ScriptedUpstream upstream = ScriptedUpstream.start()) {
      Skim.Builder settings = Skim.on(upstream).env("QUARKUS_CONFIG_LOCATIONS", yaml);

      assertThat(settings.run("check").ok()).contains("in east,no");
      assertThat(settings.run("rbac").ok()).contains("namespace: \"east\"", "namespace: \"no\"");
      try (Skim skim = settings.start()) {
        assertThat(skim.api().get(ScriptedUpstream.PATH).ok().header("Skim-Scope"))
            .isEqualTo("namespaces=east%2Cno");
        assertThat(skim.log()).contains("from YAML").doesNotContain("Unrecognized");
      }
    }
  }

  @Test
  void yamlThatDoesNotParseStopsTheStartWithOneLine() {
    Path yaml = Scratch.file("broken.yaml", "skim:\n  heartbeat: [5s\n");

    Command.Result result =
        Skim.offline().resource("maps", "configmaps").env("QUARKUS_CONFIG_LOCATIONS", yaml).run();

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.stderr()).startsWith("kube-skim: " + yaml + ": line 3: ").hasLineCount(1);
  }

  @Test
  void maxBytesBeyondTheHeapIsSaidAndStopsNothing() {
    try (ScriptedUpstream upstream = ScriptedUpstream.start()) {
      Skim.Builder settings = Skim.on(upstream).set("skim.resources.widgets.max-bytes", "1G");

      Command.Result check = settings.run("check");
      assertThat(check.ok()).contains("a heap of 4112 MiB");
      assertThat(check.stderr()).contains("skim.resources.widgets.max-bytes").hasLineCount(1);
      try (Skim skim = settings.start()) {
        assertThat(skim.log()).containsOnlyOnce("skim.resources.widgets.max-bytes");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"quarkus.tls.api.key-store.pem.0.cert", "quarkus.tls.api.key-store.pem.0.key"})
  void aMissingTlsFileIsOneLine(String key) {
    Path missing = Scratch.folder("tls").resolve("missing.pem");
    try (ScriptedUpstream upstream = ScriptedUpstream.start()) {
      Command.Result result = Skim.on(upstream).tls().set(key, missing).run();

      assertThat(result.status()).as("%s", result).isEqualTo(1);
      assertThat(result.stderr()).startsWith("kube-skim: " + missing + ": ").hasLineCount(1);
      assertThat(result.stdout()).doesNotContain("ERROR", "\tat ");
    }
  }

  /** The default port is taken first, so that the failure shows which one was tried. */
  @Test
  void anEmptyPortIsTheDefault() throws IOException {
    try (ScriptedUpstream upstream = ScriptedUpstream.start();
        ServerSocket taken = new ServerSocket(9000, 0, InetAddress.getByName("127.0.0.77"))) {
      Command.Result result =
          Skim.on(upstream)
              .set("quarkus.management.host", taken.getInetAddress().getHostAddress())
              .set("quarkus.management.port", "")
              .run();

      assertThat(result.stderr()).contains("cannot listen on 127.0.0.77:9000").hasLineCount(1);
    }
  }

  /** A port in use is reported in one way by epoll, and in another by Java's own sockets. */
  @ParameterizedTest
  @CsvSource({
    "quarkus.http.port, true",
    "quarkus.http.port, false",
    "quarkus.http.ssl-port, true",
    "quarkus.management.port, true"
  })
  void aPortInUseIsOneLineWithTheAddressAndTheSetting(String key, boolean epoll)
      throws IOException {
    try (ScriptedUpstream upstream = ScriptedUpstream.start();
        ServerSocket taken = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      Skim.Builder settings =
          Skim.on(upstream)
              .set(key, taken.getLocalPort())
              .set("quarkus.vertx.prefer-native-transport", epoll);
      if (key.endsWith("ssl-port")) {
        settings.tls().set("quarkus.http.insecure-requests", "enabled");
        settings.set("quarkus.http.port", Scratch.port());
      }

      Command.Result result = settings.run();

      assertThat(result.status()).as("%s", result).isEqualTo(1);
      assertThat(result.stderr())
          .startsWith("kube-skim: " + key + ": cannot listen on 127.0.0.1:" + taken.getLocalPort())
          .hasLineCount(1);
      assertThat(result.stdout()).doesNotContain("ERROR", "\tat ");
    }
  }
}
