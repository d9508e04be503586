package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Running;
import dev.kubeskim.testbed.Skim;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The official Python client and fabric8, set up as docs/clients.md says. */
class ClientLibrariesIT {
  private static final String BEFORE = "größe";

  /** Long enough to be split across network reads, in the middle of a character. */
  private static final String AFTER = "日本語🚀".repeat(20_000);

  private static final String PYTHON =
      """
      import sys
      from kubernetes import client, watch

      host, group, namespace = sys.argv[1:]
      api = client.ApiClient(client.Configuration(host=host))
      if group:
          method, where = client.CustomObjectsApi(api).list_namespaced_custom_object, (group, "v1", namespace, "widgets")
      else:
          method, where = client.CoreV1Api(api).list_namespaced_config_map, (namespace,)

      listed = api.sanitize_for_serialization(method(*where))
      for item in listed["items"]:
          print("ADDED", item["metadata"]["name"], item["data"]["text"])
      for event in watch.Watch().stream(method, *where, resource_version=listed["metadata"]["resourceVersion"]):
          item = event["raw_object"]
          print(event["type"], item["metadata"]["name"], item["data"]["text"])
          if event["type"] == "DELETED":
              break
      """;

  private static final List<String> STORY =
      List.of(
          "ADDED old " + BEFORE,
          "ADDED new " + BEFORE,
          "MODIFIED new " + AFTER,
          "DELETED old " + BEFORE);

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  @AutoClose private static Skim skim;

  private final String namespace = cluster.namespace();

  @BeforeAll
  static void start() {
    widgets = cluster.crd().install();
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("maps", cluster.configMaps(), "label-selector=test=client-libraries")
            .start();
  }

  static Stream<Resource> resources() {
    return Stream.of(widgets, cluster.configMaps());
  }

  @ParameterizedTest
  @MethodSource("resources")
  void pythonListsAndWatches(Resource resource) {
    begin(resource);
    try (Running python =
        Command.python("-c", PYTHON, skim.api().url(), resource.group(), namespace).start()) {
      python.awaitOutput("ADDED old");
      change(resource);

      assertThat(python.awaitExit().ok().lines()).containsExactlyElementsOf(STORY);
    }
  }

  @ParameterizedTest
  @MethodSource("resources")
  void aFabric8InformerFollowsChangesOverAWebSocket(Resource resource) {
    begin(resource);
    Config config = new ConfigBuilder(Config.empty()).withMasterUrl(skim.api().url()).build();
    Recorder recorder = new Recorder(new ConcurrentLinkedQueue<>());
    double upgrades = skim.metrics().sum("skim_requests_total", "code", "101");
    try (KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build();
        SharedIndexInformer<GenericKubernetesResource> informer =
            client
                .genericKubernetesResources(resource.apiVersion(), resource.kind())
                .inNamespace(namespace)
                .inform(recorder)) {
      change(resource);

      eventually(() -> assertThat(recorder.seen()).containsExactlyElementsOf(STORY));
      assertThat(informer.getStore().listKeys()).containsExactly(namespace + "/new");
      assertThat(skim.metric("skim_requests_total", "code", "101")).isGreaterThan(upgrades);
    }
  }

  private void begin(Resource resource) {
    String version = version(resource.create(namespace, "old", body(BEFORE)));
    skim.api().getCaughtUp(resource.path(namespace), "resourceVersion", version).ok();
  }

  private void change(Resource resource) {
    resource.create(namespace, "new", body(BEFORE));
    resource.patch(namespace, "new", body(AFTER));
    resource.delete(namespace, "old");
  }

  private static String body(String text) {
    return "{'metadata': {'labels': {'test': 'client-libraries'}}, 'data': {'text': '%s'}}"
        .formatted(text);
  }

  private record Recorder(Queue<String> seen)
      implements ResourceEventHandler<GenericKubernetesResource> {
    @Override
    public void onAdd(GenericKubernetesResource object) {
      note("ADDED", object);
    }

    @Override
    public void onUpdate(GenericKubernetesResource old, GenericKubernetesResource object) {
      note("MODIFIED", object);
    }

    @Override
    public void onDelete(GenericKubernetesResource object, boolean finalStateUnknown) {
      note("DELETED", object);
    }

    private void note(String type, GenericKubernetesResource object) {
      String text = object.get("data", "text");
      seen.add(type + " " + object.getMetadata().getName() + " " + text);
    }
  }
}
