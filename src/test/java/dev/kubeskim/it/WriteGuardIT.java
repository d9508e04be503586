package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import org.junit.jupiter.api.Test;

/** Trimming by another process, in a fleet or up a chain, keeps writes back too. */
class WriteGuardIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  private final Crd widgets = cluster.crd().install();
  private final String home = cluster.namespace();
  private final String path = widgets.path(home, "one");
  private final JsonNode whole =
      widgets.create(home, "one", "{'spec': {'size': 1, 'colour': 'red'}}");

  @Test
  void whatOneReplicaTrimsNoOtherWritesBackFromTheMomentThatItIsReady() {
    try (Skim writing = replica("all").start()) {
      writing.eventually(() -> writing.api().put(path, writing.api().get(path).json()).ok());

      try (Skim trimming = replica("none", "keep=spec.size").start()) {
        JsonNode cut = trimming.api().get(path).ok().json();

        assertThat(writing.api().put(path, cut).failure(503)).contains("another replica");
        trimming.terminate();
        trimming.process().awaitExit();
      }

      writing.eventually(() -> writing.api().put(path, writing.api().get(path).json()).ok());
      assertThat(cluster.admin().get(path).json().get("spec")).isEqualTo(whole.get("spec"));
    }
  }

  @Test
  void aChainWritesOnlyWhatNoTierTrims() {
    Crd trimmed = cluster.crd().install();
    trimmed.create(home, "one");
    try (Skim upstream =
            Skim.on(cluster)
                .resource("widgets", widgets)
                .resource("trimmed", trimmed, "drop=status")
                .set("skim.forward", "all")
                .start();
        Skim sidecar =
            Skim.on(cluster)
                .resource("both", "*." + widgets.group() + ",*." + trimmed.group())
                .set("skim.upstream", upstream.api().url())
                .set("skim.forward", "all")
                .start()) {
      ObjectNode copy = (ObjectNode) sidecar.api().get(path).ok().json();
      copy.withObject("/spec").put("size", 2);

      Reply updated = sidecar.api().put(path, copy).ok();

      assertThat(updated.headers("Warning")).isEmpty();
      assertThat(sidecar.api().get(path).json().get("spec"))
          .isEqualTo(Json.json("{'size': 2, 'colour': 'red'}"));
      assertThat(sidecar.api().patch(trimmed.path(home, "one"), "{}").failure(405))
          .contains("the upstream's drop");
      assertThat(upstream.metrics().series("skim_forward_requests_total")).isEmpty();
    }
  }

  private Skim.Builder replica(String forward, String... settings) {
    return Skim.on(cluster)
        .resource("widgets", widgets, settings)
        .set("skim.forward", forward)
        .set("skim.heartbeat", "5s")
        .set("skim.fleet", home + "/replicas");
  }
}
