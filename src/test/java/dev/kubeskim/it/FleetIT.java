package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Prometheus;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replicas that share an address, and tell each other their shapes through real Leases. */
class FleetIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Resource services = cluster.resource("v1", "Service", "services");
  private static final Resource leases =
      cluster.resource("coordination.k8s.io/v1", "Lease", "leases");

  private final String namespace = cluster.namespace();
  private final Account account = cluster.account(namespace);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClientGoInformerHasTheNewShapeAfterARollout(boolean oldIsKilled) {
    grantLeases();
    List.of("cold", "hot").forEach(this::create);
    AtomicReference<Skim> ready = new AtomicReference<>();
    try (Skim old = replica("spec.ports").start();
        Relay service =
            Relay.to(
                () ->
                    URI.create(ready.updateAndGet(it -> it == null ? old : it).api().url())
                        .getPort());
        Prometheus informer =
            Prometheus.discoveringServicesAt("http://127.0.0.1:" + service.port());
        Skim next = replica("spec.ports,metadata.annotations").start()) {
      old.eventually(() -> assertThat(owners(informer)).containsExactly("cold ", "hot "));
      next.eventually(() -> assertThat(next.metric("skim_fleet_unsettled")).isOne());
      // The informer now has a version that the new replica can resume from.
      services.patch(namespace, "hot", "{'metadata': {'labels': {'written': 'yes'}}}");
      old.eventually(() -> assertThat(informer.targets().toString()).contains("written"));

      String token =
          old.api().get(services.path(), "limit", "1").json().at("/metadata/continue").asText();
      Reply elsewhere = next.api().get(services.path(), "continue", token);
      assertThat(elsewhere.failure(503)).contains("ask again");
      assertThat(elsewhere.header("Retry-After")).isEqualTo("1");

      ready.set(next);
      if (oldIsKilled) {
        old.process().close();
      } else {
        old.terminate();
        old.process().awaitExit();
        assertThat(old.log()).doesNotContain("ERROR");
      }
      service.cut();

      next.eventually(() -> assertThat(owners(informer)).containsExactly("cold shop", "hot shop"));
      next.eventually(() -> assertThat(next.metric("skim_fleet_unsettled")).isZero());
      assertThat(next.log()).contains("must list again");
      next.api().get(services.path(), "continue", token).failure(410);
      assertThat(held())
          .singleElement()
          .satisfies(lease -> assertThat(lease.toString()).contains("PASSED"));
      next.terminate();
      next.process().awaitExit();
      // A stop waits only 3 s for the deletion, which a busy machine may not make.
      assertThat(held().isEmpty() || next.log().contains("no answer in time")).isTrue();
    }
  }

  @Test
  void aNewReplicaSendsAListThatBeganBeforeItToAnother() {
    grantLeases();
    List.of("a", "b").forEach(this::create);
    try (Skim old = replica("spec.ports").start()) {
      String token =
          old.api().get(services.path(), "limit", "1").json().at("/metadata/continue").asText();
      create("c");
      old.eventually(() -> assertThat(held()).hasSize(1));

      try (Skim next = replica("spec.ports").start()) {
        Reply elsewhere = next.api().get(services.path(), "continue", token);
        assertThat(elsewhere.failure(503)).contains("ask again");
        assertThat(elsewhere.header("Retry-After")).isEqualTo("1");
        assertThat(elsewhere.header("Connection")).isEqualTo("close");
      }
    }
  }

  @Test
  void withoutTheRightToLeasesItServesAndSaysWhatIsMissing() {
    create("cold");
    try (Skim skim = replica("spec.ports").start()) {
      assertThat(skim.api().get(services.path(namespace)).names()).containsExactly("cold");
      skim.eventually(() -> assertThat(skim.metric("skim_fleet_failing")).isOne());
      assertThat(skim.management().get("/q/status.json").json().at("/notices/0").asText())
          .contains("cannot list Leases: 403");

      grantLeases();

      eventually(() -> assertThat(held()).hasSize(1));
      skim.eventually(() -> assertThat(skim.metric("skim_fleet_failing")).isZero());
    }
  }

  private void grantLeases() {
    account.grantIn(namespace, leases.rule("list", "create", "update", "delete"));
  }

  private Skim.Builder replica(String keep) {
    account.grant(services.rule("list", "watch"));
    return Skim.on(account.kubeconfig())
        .resource(
            "services", services, "keep=" + keep, "field-selector=metadata.namespace=" + namespace)
        .set("skim.heartbeat", "5s")
        .set("skim.fleet", namespace + "/skim");
  }

  private void create(String name) {
    services.create(
        namespace,
        name,
        Map.of(
            "metadata", Map.of("annotations", Map.of("owner", "shop")),
            "spec", Map.of("clusterIP", "None", "ports", List.of(Map.of("port", 80)))));
  }

  private List<JsonNode> held() {
    return cluster.admin().get(leases.path(namespace)).items();
  }

  private static List<String> owners(Prometheus informer) {
    return informer.targets().stream()
        .map(
            target ->
                target.path("__meta_kubernetes_service_name").asText()
                    + " "
                    + target.path("__meta_kubernetes_service_annotation_owner").asText())
        .sorted()
        .toList();
  }
}
