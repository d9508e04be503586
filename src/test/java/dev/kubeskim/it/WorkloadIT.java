package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import java.util.Collections;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The 45 MB reference workload, which does not fit the heap untrimmed. */
@Order(2)
class WorkloadIT {
  @Test
  void tenThousandSlimObjectsAreServedFromA64MegabyteHeapThroughARelist() {
    try (ControlPlane cluster = ControlPlane.start();
        Relay relay = Relay.to(cluster)) {
      Resource releases = cluster.loadReleases(10_000);
      try (Skim skim =
          Skim.on(relay.kubeconfig())
              .resource(
                  "slim", releases, "keep=spec.version,spec.replicas,spec.endpoint,status.phase")
              .javaOpts("-Xmx64m -XX:TieredStopAtLevel=1")
              .start()) {
        assertServes(skim, releases, 10_000);
        assertThat(skim.metric("skim_resource_received_bytes_total")).isGreaterThan(40e6);

        String manyKeys = String.join(",", Collections.nCopies(128, "metadata.uid"));
        assertThat(skim.api().get(releases.path(), "sortBy", manyKeys, "limit", "3").items())
            .hasSize(3);

        relay.refuse();
        releases.delete("ns-007", "app-00000-7");
        relay.thaw();

        // Reading the whole list meanwhile adds the most that one client can to the heap.
        skim.eventually(
            () -> {
              skim.api().get(releases.path()).ok();
              assertThat(skim.metric("skim_resource_relists_total")).isGreaterThan(1);
            });
        assertServes(skim, releases, 9_999);
      }
    }
  }

  private static void assertServes(Skim skim, Resource releases, int count) {
    assertThat(skim.api().get(releases.path()).keys()).hasSize(count).isSorted();
    assertThat(skim.api().get(releases.path(), "labelSelector", "team=team-0007").items())
        .hasSize(100)
        .allSatisfy(
            release ->
                assertThat(release.path("spec").fieldNames())
                    .toIterable()
                    .containsExactly("endpoint", "replicas", "version"));
  }
}
