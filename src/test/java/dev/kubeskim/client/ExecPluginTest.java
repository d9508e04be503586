package dev.kubeskim.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.ExecConfig;
import dev.kubeskim.kubeconfig.Url;
import dev.kubeskim.testbed.Eventually;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the comparison with kubectl cannot show. */
class ExecPluginTest {
  @Test
  void theExpiryIsThePluginsOrElseNever() throws InterruptedException {
    String output = "cat; echo '{apiVersion: v, status: {token: t, %s}}'";

    assertThat(run(output.formatted("expirationTimestamp: \"2030-01-01T02:00:00+02:00\"")).expiry())
        .isEqualTo("2030-01-01T00:00:00Z");
    assertThat(run(output.formatted("")).expiry()).isEqualTo(Instant.MAX);
  }

  @Test
  void aPluginThatHangsIsEnded() {
    assertThatThrownBy(() -> run("exec sleep 987", Duration.ofMillis(100)))
        .hasMessageStartingWith("exec plugin sh: it did not finish");

    Eventually.await()
        .until(
            () ->
                ProcessHandle.current()
                    .children()
                    .noneMatch(child -> child.info().commandLine().orElse("").endsWith(" 987")));
  }

  @Test
  void endlessOutputIsCutOff() {
    assertThatThrownBy(() -> run("exec yes")).hasMessage("exec plugin sh: it printed too much");
  }

  private static Credential run(String script) throws InterruptedException {
    return run(script, Eventually.PATIENCE);
  }

  private static Credential run(String script, Duration timeout) throws InterruptedException {
    ExecConfig config = new ExecConfig("v", "sh", List.of("-c", script), Map.of(), "", false);
    Cluster cluster = Cluster.at(Url.parse("https://localhost"), null, Map.of());
    return new ExecPlugin(config, timeout).run(cluster, null);
  }
}
