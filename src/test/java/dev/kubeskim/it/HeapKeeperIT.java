package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Skim;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HeapKeeperIT {
  @Test
  void anOldGenerationThatGrowsIsCollectedAgainAndAgainBeforeItIsFull() {
    ControlPlane cluster = ControlPlane.shared();
    Crd widgets = cluster.crd().install();
    String namespace = cluster.namespace();
    widgets.createMany(namespace, 1, i -> Map.of("spec", "x".repeat(1_000_000)));
    // Large arrays are made in the old generation, so each read leaves its garbage there.
    try (Skim skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .javaOpts("-XX:TieredStopAtLevel=1 -Xms256m -Xmx256m -XX:PretenureSizeThreshold=256k")
            .start()) {
      skim.eventually(
          () -> {
            skim.api().get(widgets.path(namespace), "fields", "spec").ok();
            assertThat(skim.metric("jvm_gc_pause_seconds_count", "cause", "System.gc()"))
                .isGreaterThan(1);
          });
    }
  }
}
