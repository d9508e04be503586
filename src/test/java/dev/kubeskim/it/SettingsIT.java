package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Settings as the launcher takes them. The many wrong ones are in {@code SettingsReaderTest}. */
class SettingsIT {
  @ParameterizedTest
  @CsvSource({
    "skim.resources.widgets.kepe, spec",
    "skim.resources.widgets.drop, metadata.name",
    "skim.resources.widgets.namespaces, ${UNSET}"
  })
  void aWrongSettingStopsTheStartWithOneLineBeforeAnyRequest(String key, String value) {
    try (ScriptedUpstream upstream = ScriptedUpstream.start()) {
      assertRefused(Skim.on(upstream).set(key, value), key);
      assertThat(upstream.requests()).isEmpty();
    }
  }

  @Test
  void havingNoCredentialsStopsTheStart() {
    assertRefused(Skim.offline().resource("maps", "configmaps"), "KUBECONFIG");
  }

  @Test
  void theEnvironmentOverridesALocationWhichOverridesTheWorkingDirectory() {
    Path location =
        Scratch.file(
            "more.properties",
            """
            skim.resources.widgets.namespaces=location
            skim.resources.widgets.label-selector=location
            """);
    try (ScriptedUpstream upstream = ScriptedUpstream.start();
        Skim skim =
            Skim.on(upstream)
                .resource("widgets", ScriptedUpstream.RESOURCE, "namespaces=local", "keep=spec")
                .env("QUARKUS_CONFIG_LOCATIONS", location)
                .env("SKIM_RESOURCES_WIDGETS_LABEL_SELECTOR", "variable")
                .start()) {
      Reply list = skim.api().get(ScriptedUpstream.PATH).ok();

      assertThat(list.header("Skim-Scope")).isEqualTo("namespaces=location&labelSelector=variable");
      assertThat(list.header("Skim-Trimmed")).isEqualTo("bookkeeping,keep");
    }
  }

  private static void assertRefused(Skim.Builder settings, String key) {
    Command.Result result = settings.run();

    assertThat(result.status()).as("%s", result).isEqualTo(2);
    assertThat(result.stdout()).isEmpty();
    assertThat(result.stderr()).startsWith("kube-skim: " + key + ": ").hasLineCount(1);
  }
}
