package dev.kubeskim.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.testbed.ConfigMapVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReloaderTest {
  private static final String PODS = "skim.resources.a.resource=pods";
  private static final String NODES = "skim.resources.b.resource=nodes";

  @TempDir Path workingDirectory;
  @TempDir Path mount;

  private final List<List<ResourceSpec>> applied = new ArrayList<>();
  private ConfigMapVolume volume;
  private Settings atStart;
  private Reloader reloader;

  @BeforeEach
  void start() {
    volume = new ConfigMapVolume(mount, "application.properties").update(PODS);
    var environment =
        Map.of("QUARKUS_CONFIG_LOCATIONS", mount.toString(), "SKIM_LIMITS_STREAMS", "5");
    SettingsSource source = new SettingsSource(workingDirectory, environment);
    atStart = SettingsReader.read(source);
    reloader = new Reloader(source, atStart);
  }

  @Test
  void aChangeIsTakenUpOnceAndOnlyAfterTwoLooksAgree() {
    volume.update("# the same", PODS);
    look(3);
    volume.update(NODES);
    look(1);
    volume.update(PODS, NODES);
    look(1);
    assertThat(applied).isEmpty();

    look(3);

    assertThat(applied).hasSize(1);
    assertThat(applied.get(0)).hasSize(2).containsAll(atStart.resources());
    assertThat(reloader.status()).isEqualTo(new Reloader.Status(1, "", List.of()));
  }

  @Test
  void settingsThatFailToApplyAreNotShownAsInForce() {
    volume.update(NODES);
    look(1);

    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                reloader.step(
                    (entries, limit) -> {
                      throw new IllegalStateException();
                    }));
    assertThat(reloader.status().refusal()).contains("internal error");

    look(1);
    assertThat(applied).hasSize(1);
    assertThat(reloader.status().refusal()).isEmpty();
  }

  @Test
  void aYamlFileThatAppearsIsReadLikeProperties() throws IOException {
    Files.writeString(
        workingDirectory.resolve("application.yaml"),
        "skim:\n  resources:\n    b:\n      resource: [nodes, '*.a.io', cm]\n      exclude: [bs.a.io]\n");
    look(2);

    assertThat(applied.get(0)).map(ResourceSpec::name).containsExactly("a", "b/nodes", "b/cm");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          skim.resources.a.kep=spec      | skim.resources.a.kep: unknown setting
          skim.resources.a.keep=a..b     | skim.resources.a.keep:
          skim.resources.a.resource=cm   | set twice
          skim.resources.a.keep=${UNSET} | cannot resolve
          quarkus.log.level=${UNSET}     | cannot resolve
          skim.heartbeat=1s              | skim.heartbeat
          skim.auth.mode=kubernetes      | skim.auth.mode: it decides who may read
          """)
  void wrongSettingsAreRefusedUntilTheyAreMended(String line, String refusal) {
    volume.update(PODS, NODES, line);
    look(3);
    assertThat(applied).isEmpty();
    assertThat(reloader.status().refusal()).contains(refusal);

    volume.update(PODS);
    look(2);
    assertThat(applied).containsExactly(atStart.resources());
    assertThat(reloader.status().refusal()).isEmpty();
  }

  @Test
  void anEmptyOrMissingFileRemovesNothing() throws IOException {
    volume.update("");
    look(2);
    assertThat(reloader.status().refusal()).contains("no resources");

    Files.delete(mount.resolve("..data"));
    look(2);
    assertThat(reloader.status().refusal()).contains("cannot be read");
    assertThat(applied).isEmpty();
  }

  @Test
  void keysThatNeedARestartAreNamedAndTheRestIsTakenUp() {
    volume.update(
        PODS,
        NODES,
        "skim.heartbeat=10s",
        "quarkus.http.port=8081",
        "skim.limits.resources=3",
        "skim.limits.snapshots=1024",
        "skim.limits.streams=6");
    look(2);

    assertThat(reloader.status().restartKeys())
        .containsExactly("quarkus.http.port", "skim.heartbeat");
    assertThat(applied.get(0)).hasSize(2).containsAll(atStart.resources());

    volume.update(PODS, NODES);
    look(2);
    assertThat(reloader.status().restartKeys()).isEmpty();
  }

  private void look(int times) {
    for (int i = 0; i < times; i++) {
      reloader.step((entries, limit) -> applied.add(ResourceEntry.namedIn(entries)));
    }
  }
}
