package dev.kubeskim.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsWarningsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"'', '',", "6M, 6M, 64", "2M, 10M, 64", "6M, '', 40", "1G, 1G, 8208"})
  void theHeapHasRoomForEveryLimit(String first, String second, Long mib) {
    assertThat(SettingsWarnings.heapNeeded(withMaxBytes(first, second)).orElse(null))
        .isEqualTo(mib);
  }

  @Test
  void limitsThatFillTheirShareOfTheHeapPassAndLargerOnesAreNamed() {
    long half = withMaxBytes("", "").memory().pool() / 3;

    assertThat(SettingsWarnings.ofHeap(withMaxBytes("" + half, "" + half))).isEmpty();
    assertThat(SettingsWarnings.ofHeap(withMaxBytes("" + half, "" + 2 * half)).orElseThrow())
        .startsWith("skim.resources.b.max-bytes: ");
  }

  @Test
  void namesThatDifferByWhatMayBeAVersionAreAcceptedWithAWarning() {
    assertThat(
            SettingsWarnings.ofLikelyTwins(named("kilns.works.example", "kilns.v2.works.example")))
        .singleElement()
        .asString()
        .contains("skim.resources.a.resource", "skim.resources.b.resource");
    assertThat(
            SettingsWarnings.ofLikelyTwins(named("pots.works.example", "kilns.v2.works.example")))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "pots.works.example, '', 1",
    "pots.v1.works.example, '', 1",
    "pots.works.example, east, 0",
    "pots.other.example, '', 0"
  })
  void aNameThatEscapesTheNamespacesOfItsWildcardIsPointedOut(
      String name, String namespaces, int warnings) {
    Settings settings =
        read(
            Map.of(
                "SKIM_RESOURCES_A_RESOURCE",
                "*.works.example",
                "SKIM_RESOURCES_A_NAMESPACES",
                "east",
                "SKIM_RESOURCES_B_RESOURCE",
                name,
                "SKIM_RESOURCES_B_NAMESPACES",
                namespaces));

    assertThat(SettingsWarnings.ofWidenedMembers(settings))
        .hasSize(warnings)
        .allMatch(line -> line.startsWith("skim.resources.b.resource: " + name));
  }

  private Settings named(String first, String second) {
    return read(Map.of("SKIM_RESOURCES_A_RESOURCE", first, "SKIM_RESOURCES_B_RESOURCE", second));
  }

  private Settings withMaxBytes(String first, String second) {
    return read(
        Map.of(
            "SKIM_RESOURCES_A_RESOURCE",
            "pods",
            "SKIM_RESOURCES_A_MAX_BYTES",
            first,
            "SKIM_RESOURCES_B_RESOURCE",
            "nodes",
            "SKIM_RESOURCES_B_MAX_BYTES",
            second));
  }

  private Settings read(Map<String, String> environment) {
    return SettingsReader.read(new SettingsSource(folder, environment));
  }
}
