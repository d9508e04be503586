package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The memory limit that {@code check --cluster} prints holds the data that it measured. */
class PrintedLimitIT {
  /** Each load is too much for the manifests' limit, and for the heap that the check is given. */
  @ParameterizedTest
  @CsvSource({"70000, 0, 0", "30, 1000000, 0", "12000, 0, 10"})
  void throughARelistInWhichEveryObjectHasChanged(int count, int padding, int uniqueLabels) {
    try (ScriptedWidgets widgets = new ScriptedWidgets()) {
      widgets.putMany("ns", count, bodies("a", padding, uniqueLabels));
      Skim.Builder service = Skim.on(widgets).set("skim.heartbeat", "5s");

      JsonNode report =
          Json.parse(service.javaOpts("-Xmx24m").run("check", "--cluster", "-o", "json").ok());

      String limit = report.path("memoryLimit").asText();
      assertThat(Integer.parseInt(limit.replace("Mi", ""))).isGreaterThan(212);
      try (Skim skim = service.memoryLimit(limit).start()) {
        assertThat(skim.metric("skim_resource_held_bytes"))
            .isEqualTo(report.at("/resources/0/heldBytes").asDouble());

        widgets.whileDisconnected(
            () -> widgets.putMany("ns", count, bodies("b", padding, uniqueLabels)));
        skim.awaitCaughtUp(widgets);

        skim.eventually(() -> assertThat(skim.metric("skim_resource_relists_total")).isEqualTo(2));
        assertThat(skim.metric("skim_resource_objects")).isEqualTo(count);
        skim.awaitState("widgets", "synced");
      }
    }
  }

  private static IntFunction<Object> bodies(String letter, int padding, int uniqueLabels) {
    return i ->
        Map.of(
            "metadata",
            Map.of(
                "labels",
                IntStream.range(0, uniqueLabels)
                    .boxed()
                    .collect(Collectors.toMap(key -> "key-" + key, key -> letter + i))),
            "spec",
            letter.repeat(padding));
  }
}
