package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Prometheus;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Namespaces that come and go: by their labels, and by our rights in them. */
class NamespacesIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Resource namespaces = cluster.resource("v1", "Namespace", "namespaces");
  private static final Resource services = cluster.resource("v1", "Service", "services");

  private final String label = Scratch.name("tenant");

  @Test
  void oneClientGoInformerEndsEqualToTheApiserverAsNamespacesGainAndLoseTheLabel() {
    List<String> tenants = new ArrayList<>(Stream.generate(cluster::namespace).limit(5).toList());
    tenants.forEach(namespace -> write(namespace, "old", 0));
    label(tenants.get(0), true);
    label(tenants.get(1), true);
    try (Skim skim =
            Skim.on(cluster).resource("services", services, "namespace-selector=" + label).start();
        Prometheus informer = Prometheus.discoveringServicesAt(skim.api().url());
        Watch ofOne = skim.api().watch(services.path(tenants.get(0)))) {
      skim.eventually(() -> assertThat(held(informer)).hasSize(2).isEqualTo(selectedServices()));

      Random random = new Random(14);
      for (int turn = 1; turn <= 120; turn++) {
        String namespace = tenants.get(random.nextInt(tenants.size()));
        String name = "service-" + random.nextInt(3);
        switch (random.nextInt(10)) {
          case 0, 1, 2 -> label(namespace, random.nextBoolean());
          case 3 -> cluster.admin().delete(services.path(namespace, name));
          case 4 -> tenants.add(newTenant(turn));
          default -> write(namespace, name, turn);
        }
      }
      label(tenants.get(0), false);
      label(tenants.get(2), true);

      List<String> expected = selectedServices();
      assertThat(expected).contains(tenants.get(2) + "/old 0");
      skim.eventually(() -> assertThat(held(informer)).isEqualTo(expected));
      assertThat(skim.metrics().sum("skim_requests_total", "verb", "list")).isEqualTo(1);
      assertThat(skim.metric("skim_resource_relists_total", "resource", "services")).isEqualTo(1);
      assertThat(skim.api().get(services.path()).ok().header("Skim-Scope"))
          .isEqualTo("namespaceSelector=" + label);
      assertThat(ofOne.await(event -> event.type().equals("ERROR")).object().toString())
          .contains("410", "has left the cache");
      assertThat(ofOne.summaries()).doesNotContain("DELETED old");
      assertThat(skim.api().get(services.path(tenants.get(0))).failure(403))
          .contains("skim.resources.services.namespace-selector");
    }
  }

  @Test
  void aForbiddenOptionalNamespaceFailsAloneAndASelectorSaysWhatRightItLacks() {
    String open = cluster.namespace();
    String closed = cluster.namespace();
    Crd widgets = cluster.crd().install();
    List.of(open, closed).forEach(namespace -> widgets.create(namespace, "one"));
    Account account = cluster.account(open);
    account.grantIn(open, widgets.rule("list", "watch"));
    account.grant(services.rule("list", "watch"));
    try (Skim skim =
        Skim.on(account.kubeconfig())
            .resource(
                "widgets", widgets, "namespaces=" + open + "," + closed, "optional-namespaces=true")
            .resource("services", services, "namespace-selector=" + label, "optional=true")
            .start()) {
      Reply list = skim.api().get(widgets.path());
      assertThat(list.keys()).containsExactly(open + "/one");
      assertThat(list.header("Skim-Scope")).isEqualTo("namespaces=" + open);
      assertThat(list.header("Warning")).contains(closed, "cannot list");
      assertThat(skim.metric("skim_resource_namespaces_left_out", "resource", "widgets"))
          .isEqualTo(1);
      assertThat(skim.api().get(widgets.path(closed)).failure(503)).contains("cannot list");
      assertThat(skim.awaitState("services", "failed"))
          .contains("namespace-selector", "cannot list resource \"namespaces\"");

      account.grantIn(closed, widgets.rule("list", "watch"));
      account.grant(namespaces.rule("list", "watch"));

      skim.awaitEqualTo(widgets);
      skim.awaitState("widgets", "synced");
      assertThat(skim.api().get(widgets.path()).header("Warning")).isNull();
      skim.awaitState("services", "synced");
    }
  }

  private String newTenant(int turn) {
    String name = Scratch.name("test");
    namespaces.create("", name, Map.of("metadata", Map.of("labels", Map.of(label, ""))));
    write(name, "first", turn);
    return name;
  }

  private void label(String namespace, boolean has) {
    Map<String, String> labels = Collections.singletonMap(label, has ? "" : null);
    namespaces.patch("", namespace, Map.of("metadata", Map.of("labels", labels)));
  }

  private static void write(String namespace, String name, int turn) {
    Map<String, Object> service =
        Map.of(
            "metadata", Map.of("annotations", Map.of("turn", "" + turn)),
            "spec", Map.of("clusterIP", "None", "ports", List.of(Map.of("port", 80))));
    if (cluster.admin().patch(services.path(namespace, name), service).status() == 404) {
      services.create(namespace, name, service);
    }
  }

  private List<String> selectedServices() {
    return cluster.admin().get(namespaces.path(), "labelSelector", label).names().stream()
        .flatMap(namespace -> cluster.admin().get(services.path(namespace)).items().stream())
        .map(item -> Json.key(item) + " " + item.at("/metadata/annotations/turn").asText())
        .sorted()
        .toList();
  }

  private static List<String> held(Prometheus informer) {
    return informer.targets().stream()
        .map(
            target ->
                "%s/%s %s"
                    .formatted(
                        target.path("__meta_kubernetes_namespace").asText(),
                        target.path("__meta_kubernetes_service_name").asText(),
                        target.path("__meta_kubernetes_service_annotation_turn").asText()))
        .sorted()
        .toList();
  }
}
