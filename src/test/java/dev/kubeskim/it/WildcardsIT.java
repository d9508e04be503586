package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Wildcards follow a real apiserver's discovery. */
@Execution(ExecutionMode.CONCURRENT)
class WildcardsIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  private final String domain = Scratch.name("wild") + ".example.com";
  private final String namespace = cluster.namespace();

  @Test
  void aCrdJoinsChangesItsPreferredVersionAndLeaves() {
    Crd steady = cluster.crd("a." + domain, "Widget").install();
    Crd named = cluster.crd("a." + domain, "Gizmo").install();
    Crd late = cluster.crd("b." + domain, "Gadget");
    String member = "all/" + late.name();
    try (Skim skim =
            Skim.on(cluster)
                .set("skim.heartbeat", "5s")
                .resource("all", "*.*." + domain)
                .resource("named", named, "keep=spec")
                .start();
        Watch bystander = skim.api().watch(steady.path())) {
      assertThat(skim.api().get(named.path()).ok().header("Skim-Trimmed")).contains("keep");
      assertThat(skim.state("all/" + named.name())).isEmpty();
      skim.api().get(late.path()).failure(404);

      late.install().create(namespace, "first");
      skim.awaitEqualTo(late);
      assertThat(skim.api().get("/apis").text()).contains(late.apiVersion());
      assertThat(skim.metric("skim_resource_objects", "resource", member)).isOne();

      Resource v2 = cluster.resource(late.group() + "/v2", late.kind(), late.plural());
      try (Watch watch = skim.api().watch(late.path())) {
        late.version("v2").edit(spec -> {});
        watch.await("ERROR 410");
      }
      skim.awaitEqualTo(v2);
      assertThat(skim.api().get(late.path()).failure(403)).contains("only version v2");
      assertThat(skim.api().get("/apis").text())
          .contains(v2.apiVersion())
          .doesNotContain(late.apiVersion());

      late.uninstall();
      skim.eventually(() -> assertThat(skim.metrics().text()).doesNotContain(member));
      skim.api().get(v2.path()).failure(404);
      assertThat(skim.api().get("/apis").text()).doesNotContain(late.group());
      skim.management().get("/q/health/ready").ok();
      steady.create(namespace, "still");
      bystander.await("ADDED still");
    }
  }

  @Test
  void membersAreServedFromDiskInAnOutageUntilDiscoveryRulesThemOut() {
    Crd staying = cluster.crd(domain, "Widget").install();
    Crd leaving = cluster.crd(domain, "Gadget").install();
    leaving.create(namespace, "saved");
    Path folder = Scratch.folder("snapshots");
    Path file = folder.resolve("all%2F" + leaving.name() + ".snapshot");
    try (Relay relay = Relay.to(cluster)) {
      Skim.Builder settings =
          Skim.on(relay.kubeconfig())
              .set("skim.heartbeat", "5s")
              .set("skim.snapshot-dir", folder)
              .resource("all", "*." + domain);
      try (Skim first = settings.start()) {
        first.terminate();
        first.process().awaitExit();
      }
      relay.refuse();
      leaving.uninstall();

      try (Skim skim = settings.start()) {
        assertThat(skim.api().get(leaving.path()).names()).containsExactly("saved");
        assertThat(skim.api().get("/apis/" + staying.apiVersion()).ok().text()).contains("gadgets");
        skim.api().get("/apis/" + domain + "/v1/unknowns").failure(503);
        assertThat(skim.metric("skim_wildcard_discovery_failing")).isOne();
        assertThat(file).exists();

        relay.thaw();
        skim.eventually(() -> assertThat(skim.state("all/" + leaving.name())).isEmpty());
        skim.eventually(() -> assertThat(file).doesNotExist());
        skim.awaitState("all/" + staying.name(), "synced");
      }
    }
  }
}
