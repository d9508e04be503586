package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HeapKeeperIT {
  @AutoClose private final ScriptedWidgets widgets = new ScriptedWidgets();

  @Test
  void anOldGenerationIsCollectedAgainAndAgainBeforeItIsFullButOnlyWhileItGrows() {
    widgets.put("default", "large", Map.of("spec", "x".repeat(1_000_000)));
    // Large arrays are made in the old generation, so each read leaves its garbage there.
    try (Skim skim =
        Skim.on(widgets).javaOpts("-Xms256m -Xmx256m -XX:PretenureSizeThreshold=256k").start()) {
      skim.eventually(
          () -> {
            skim.api().get(widgets.path(), "fields", "spec").ok();
            assertThat(collections(skim)).isGreaterThan(1);
          });

      // The keeper looks every second, so one that always collects never leaves such a gap.
      AtomicReference<Double> last = new AtomicReference<>(0.0);
      Eventually.await()
          .pollInterval(Duration.ofMillis(500))
          .during(Duration.ofSeconds(3))
          .untilAsserted(
              () -> {
                double collections = collections(skim);
                assertThat(collections).isEqualTo(last.getAndSet(collections));
              });
    }
  }

  private static double collections(Skim skim) {
    return skim.metric("jvm_gc_pause_seconds_count", "cause", "System.gc()");
  }
}
