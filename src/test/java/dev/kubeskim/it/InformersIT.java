package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Running;
import dev.kubeskim.testbed.Skim;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Real clients stay connected while kube-skim loses the apiserver and has to list again. */
class InformersIT {
  private static final String DONE = "{'status': {'phase': 'Done'}}";

  @AutoClose private final ControlPlane cluster = ControlPlane.start();
  @AutoClose private final Relay relay = Relay.to(cluster);
  @AutoClose private Skim skim;
  private final Crd widgets = cluster.crd().install();
  private final String namespace = cluster.namespace();

  @Test
  void informersFollowTheWritesAroundARestartOfTheApiserverWithNoSecondList() {
    List.of("kept", "edited", "deleted", "remade").forEach(name -> widgets.create(namespace, name));
    skim = Skim.on(relay.kubeconfig()).resource("widgets", widgets).start();
    Config config = new ConfigBuilder(Config.empty()).withMasterUrl(skim.api().url()).build();
    String condition = "--for=jsonpath={.status.phase}=Done";
    try (KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build();
        SharedIndexInformer<GenericKubernetesResource> informer =
            client
                .genericKubernetesResources(widgets.apiVersion(), widgets.kind())
                .inNamespace(namespace)
                .inform();
        Running get = kubectl("get", widgets.name(), "-w", "--output-watch-events");
        Running wait = kubectl("wait", widgets.name() + "/edited", condition, "--timeout=90s")) {
      eventually(() -> assertThat(skim.metric("skim_resource_watchers")).isEqualTo(3));
      List<String> reads = reads();

      restartWithWritesInTheGap();

      assertThat(wait.awaitExit().ok()).contains("condition met");
      List<String> truth =
          cluster.admin().get(widgets.path(namespace)).items().stream()
              .map(item -> item.at("/metadata/uid").asText() + "@" + Json.version(item))
              .toList();
      eventually(
          () ->
              assertThat(informer.getStore().list())
                  .map(
                      it -> it.getMetadata().getUid() + "@" + it.getMetadata().getResourceVersion())
                  .containsExactlyInAnyOrderElementsOf(truth));
      eventually(
          () ->
              assertThat(get.stdout().lines().skip(5))
                  .map(line -> line.replaceAll("(\\S+) +(\\S+).*", "$1 $2"))
                  .containsExactly(
                      "DELETED deleted",
                      "DELETED remade",
                      "ADDED created",
                      "MODIFIED edited",
                      "ADDED remade"));
      assertThat(skim.metric("skim_resource_relists_total")).isGreaterThan(1);
      assertThat(reads()).isNotEmpty().isEqualTo(reads);
    }
  }

  /** A restarted apiserver has no history from before its start, so no watch can resume. */
  private void restartWithWritesInTheGap() {
    // Unlike a refusal, a silent network lets little back-off build up.
    relay.blackhole();
    widgets.create(namespace, "created");
    widgets.patch(namespace, "edited", DONE);
    widgets.delete(namespace, "remade");
    cluster.killApiserver();
    cluster.startApiserver();
    eventually(() -> widgets.create(namespace, "remade"));
    widgets.delete(namespace, "deleted");
    relay.cut();
    relay.thaw();
  }

  /** The counts of the lists and watches that clients have begun. */
  private List<String> reads() {
    return skim.metrics()
        .text()
        .lines()
        .filter(line -> line.matches("skim_requests_total.*verb=\"(list|watch)\".*"))
        .toList();
  }

  private Running kubectl(String... arguments) {
    return Command.kubectl(Kubeconfig.write(skim.api().url()), arguments)
        .args("-n", namespace)
        .start();
  }
}
