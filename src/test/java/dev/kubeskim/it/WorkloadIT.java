package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The 45 MB reference workload, which does not fit the heap untrimmed. */
@Order(14)
class WorkloadIT {
  @AutoClose private final ScriptedWidgets releases = new ScriptedWidgets();

  @Test
  void tenThousandSlimObjectsAreServedFromA64MegabyteHeapThroughARelist() {
    load(10_000);
    try (Skim skim =
        Skim.on(releases)
            .set(
                "skim.resources.widgets.keep",
                "spec.version,spec.replicas,spec.endpoint,status.phase")
            .javaOpts("-Xmx64m")
            .start()) {
      assertServes(skim, 10_000);
      assertThat(skim.metric("skim_resource_received_bytes_total")).isGreaterThan(40e6);

      String manyKeys = String.join(",", Collections.nCopies(128, "metadata.uid"));
      assertThat(skim.api().get(releases.path(), "sortBy", manyKeys, "limit", "3").items())
          .hasSize(3);

      releases.whileDisconnected(() -> releases.delete("ns-007", "app-00000-7"));

      // Reading the whole list meanwhile adds the most that one client can to the heap.
      skim.eventually(
          () -> {
            skim.api().get(releases.path()).ok();
            assertThat(skim.metric("skim_resource_relists_total")).isGreaterThan(1);
          });
      assertServes(skim, 9_999);
    }
  }

  /**
   * Storing them all would cost an apiserver far more than the rest of the test. So it stores one,
   * and each of the others gets the metadata that it added, which is a sixth of the bytes.
   */
  private void load(int count) {
    List<String> lines =
        Command.of("python3", "-B", "hack/workload/releases.py", "" + count)
            .takeOutput()
            .lines()
            .toList();
    ObjectNode added = metadataAddedTo(Json.parse(lines.get(0)));
    for (String line : lines) {
      JsonNode release = Json.parse(line);
      ObjectNode metadata = release.withObjectProperty("metadata");
      metadata.setAll(added);
      metadata.put("uid", UUID.nameUUIDFromBytes(Json.key(release).getBytes(UTF_8)).toString());
      releases.put(metadata.get("namespace").asText(), Json.name(release), release);
    }
  }

  private static ObjectNode metadataAddedTo(JsonNode release) {
    ControlPlane cluster = ControlPlane.shared();
    String namespace = cluster.namespace();
    release.withObjectProperty("metadata").put("namespace", namespace);
    JsonNode stored = cluster.crd().install().create(namespace, Json.name(release), release);
    return stored
        .withObjectProperty("metadata")
        .retain("creationTimestamp", "generation", "managedFields");
  }

  private void assertServes(Skim skim, int count) {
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
