package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Recipes;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Tls;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeProjection;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The overlays under k8s/, applied side by side. The control plane has no kubelet, so the test runs
 * each admitted Pod's container itself, with that Pod's environment, volumes and token.
 */
@Order(12)
class DeploymentIT {
  /** The recipe that this class runs, since it has the stand-in for a kubelet. */
  static final String OPERATOR = "Every CRD of an operator";

  private static final List<String> OVERLAYS = List.of("sidecar", "internal", "shared");
  private static final YAMLMapper YAML = new YAMLMapper();
  private static final String NAMESPACE = "kube-skim";
  private static final String CREDENTIALS = "/var/run/secrets/kubernetes.io/serviceaccount";
  private static final Map<String, String> COLLECTIONS =
      Map.of(
          "clusterrole", "/apis/rbac.authorization.k8s.io/v1/clusterroles",
          "configmap", "/api/v1/namespaces/kube-skim/configmaps",
          "deployment", "/apis/apps/v1/namespaces/kube-skim/deployments",
          "networkpolicy", "/apis/networking.k8s.io/v1/namespaces/kube-skim/networkpolicies",
          "pod", "/api/v1/namespaces/kube-skim/pods",
          "secret", "/api/v1/namespaces/kube-skim/secrets",
          "service", "/api/v1/namespaces/kube-skim/services");

  private static ControlPlane cluster;
  private static Resource releases;
  private static Path tls;

  @BeforeAll
  static void applyOverlaysInARestrictedNamespace() {
    cluster = ControlPlane.start();
    cluster.kubectl("apply", "-f", "hack/workload/crd.json").run().ok();
    releases = cluster.resource("fleet.example.com/v1", "Release", "releases");
    eventually(() -> cluster.admin().get(releases.path()).ok());
    releases.create(cluster.namespace("shop"), "cart", "{'spec': {'version': '1.2', 'note': 'x'}}");

    cluster.namespace(NAMESPACE);
    kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted");
    // A real cluster's controller manager publishes this one.
    kubectl("create", "configmap", "kube-root-ca.crt", "--from-file=ca.crt=" + cluster.authority());
    tls = Scratch.folder("secret");
    Tls.issue(tls);
    kubectl("create", "secret", "generic", "kube-skim-tls", "--from-file=" + tls);

    for (String overlay : OVERLAYS) {
      apply("k8s/overlays/" + overlay, overlay);
    }
  }

  private static void apply(String folder, String overlay) {
    kubectl("apply", "--warnings-as-errors", "-k", folder);
    admit(overlay);
  }

  private static void admit(String overlay) {
    // Pod Security refuses Pods; about a Deployment it only warns.
    JsonNode template = get("deployment", nameOf(overlay)).at("/spec/template");
    cluster.resource("v1", "Pod", "pods").create(NAMESPACE, nameOf(overlay), template);
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @Test
  void theNamespaceRefusesAPodThatIsNotRestricted() {
    String pod =
        """
        {'metadata': {'name': 'lax'}, 'spec': {'serviceAccountName': 'kube-skim-internal',
         'containers': [{'name': 'lax', 'image': 'kube-skim'}]}}
        """;
    assertThat(cluster.admin().post("/api/v1/namespaces/kube-skim/pods", pod).failure(403))
        .contains("restricted");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sidecar", "internal"})
  void syncsAndServesUnderItsOwnAccount(String overlay) throws IOException {
    AdmittedPod pod = AdmittedPod.of(overlay);
    try (Skim skim = pod.start()) {
      assertServesTrimmed(skim.api());
      assertProbesPass(pod, skim);
    }
  }

  @Test
  void sharedServesOverTlsWhatTheCallersTokenMayRead() throws IOException {
    Account reader = cluster.account("shop");
    reader.grantIn("shop", releases.rule("get"));
    AdmittedPod pod = AdmittedPod.of("shared");
    try (Skim skim = pod.start()) {
      Http api = Http.at("https://127.0.0.1:" + skim.api().port(), tls.resolve("tls.crt"));
      assertServesTrimmed(api.withToken(reader.token()));
      api.withToken(reader.token()).get(releases.path()).failure(403);
      api.get(releases.path("shop", "cart")).failure(401);
      assertProbesPass(pod, skim);
    }
  }

  @ParameterizedTest
  @FieldSource("OVERLAYS")
  void settingsPassCheckWithTheirRealAddresses(String overlay) throws IOException {
    AdmittedPod.of(overlay).launcher(UnaryOperator.identity()).run("check").ok();
  }

  @ParameterizedTest
  @FieldSource("OVERLAYS")
  void clusterRoleIsTheOneThatRbacPrints(String overlay) throws IOException {
    String printed = AdmittedPod.of(overlay).launcher(UnaryOperator.identity()).run("rbac").ok();
    assertThat(get("clusterrole", nameOf(overlay)).get("rules"))
        .containsExactlyInAnyOrderElementsOf(YAML.readTree(printed).get("rules"));
  }

  @Test
  void sidecarHoldsBackAnApplicationThatHasNoToken() {
    AdmittedPod sidecar = AdmittedPod.of("sidecar");
    assertThat(sidecar.container().getRestartPolicy()).isEqualTo("Always");
    assertThat(sidecar.container().getStartupProbe().getHttpGet().getPath())
        .isEqualTo("/q/health/ready");
    assertThat(sidecar.access()).contains("quarkus.http.host=127.0.0.1");
    assertThat(sidecar.pod().getSpec().getContainers())
        .flatMap(Container::getVolumeMounts)
        .noneMatch(mount -> mount.getMountPath().equals(CREDENTIALS));
  }

  @Test
  void sidecarWithTheSnapshotComponentRestartsWhileTheApiserverIsOutOfReach() throws IOException {
    Path copy = Scratch.folder("k8s");
    Command.of("cp", "-R", "k8s/.", copy.toString()).run().ok();
    Path overlay = copy.resolve("overlays/sidecar/kustomization.yaml");
    Files.writeString(
        overlay,
        Files.readString(overlay)
            .replace("#components:", "components:")
            .replace("-sidecar\n", "-snapshot\n"));
    apply(overlay.getParent().toString(), "snapshot");
    AdmittedPod pod = AdmittedPod.of("snapshot");
    assertThat(pod.pod().getSpec().getContainers())
        .flatMap(Container::getVolumeMounts)
        .noneMatch(mount -> mount.getName().equals("snapshots"));
    assertThat(pod.container().getVolumeMounts())
        .filteredOn(mount -> mount.getName().equals("snapshots"))
        .extracting(mount -> tuple("SKIM_SNAPSHOT_DIR", mount.getMountPath()))
        .singleElement()
        .isIn(
            pod.container().getEnv().stream().map(v -> tuple(v.getName(), v.getValue())).toList());

    try (Relay relay = Relay.to(cluster)) {
      // As with a restarted container, both processes get the same volumes.
      Skim.Builder container = pod.onLoopback().env("KUBERNETES_SERVICE_PORT", relay.port());
      try (Skim first = container.start()) {
        first.eventually(
            () -> assertThat(first.metric("skim_resource_snapshot_writes_total")).isPositive());
      }
      relay.refuse();
      try (Skim second = container.start()) {
        assertServesTrimmed(second.api());
        assertProbesPass(pod, second);
      }
    }
  }

  @Test
  void theRecipeForAnOperatorGivesAPodWithItsSettingsRightsAndMemory() throws IOException {
    Crd certificates = cluster.crd("cert-manager.io", "Certificate").install();
    Crd orders = cluster.crd("acme.cert-manager.io", "Order").install();
    certificates.create("shop", "checkout");
    // More than the manifests' own memory limit holds.
    orders.createMany("shop", 20, i -> Map.of("spec", "x".repeat(1_000_000)));
    Path checkout = Scratch.folder("checkout");
    Command.of("cp", "-R", "k8s", checkout.toString()).run().ok();

    String printed = Skim.script(cluster, Recipes.block(OPERATOR, "sh")).in(checkout).run().ok();

    admit("internal-certs");
    AdmittedPod pod = AdmittedPod.of("internal-certs");
    ResourceRequirements resources = pod.container().getResources();
    String limit = resources.getLimits().get("memory").toString();
    assertThat(limit).isNotEqualTo("212Mi");
    assertThat(resources.getRequests().get("memory")).hasToString(limit);
    assertThat(printed).contains("Set the memory limit to " + limit);
    try (Skim skim = pod.onLoopback().memoryLimit(limit).start()) {
      skim.awaitEqualTo(certificates);
      skim.awaitEqualTo(orders);
      Crd later = cluster.crd("cert-manager.io", "Issuer").install();
      later.create("shop", "ca");
      skim.awaitEqualTo(later);
      skim.api().get(releases.path()).failure(403);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"internal", "shared"})
  void serviceLeadsToItsOwnPodsApiPort(String overlay) {
    JsonNode service = get("service", nameOf(overlay)).get("spec");
    String selector =
        String.join(
            ",",
            service
                .get("selector")
                .propertyStream()
                .map(label -> label.getKey() + "=" + label.getValue().asText())
                .toList());
    assertThat(kubectl("get", "pods", "-o", "name", "-l", selector).lines())
        .containsExactly("pod/" + nameOf(overlay));

    AdmittedPod pod = AdmittedPod.of(overlay);
    int port = pod.port(service.at("/ports/0/targetPort").asText());
    assertThat(pod.access())
        .contains("quarkus.http.host=0.0.0.0")
        .containsAnyOf("quarkus.http.port=" + port, "quarkus.http.ssl-port=" + port);
  }

  @Test
  void internalAdmitsOnlyLabelledPodsToItsApi() {
    assertThat(get("networkpolicy", "kube-skim-clients-internal").at("/spec/ingress"))
        .isEqualTo(
            Json.json(
                """
                [{'ports': [{'port': 'api', 'protocol': 'TCP'}], 'from': [{'podSelector':
                  {'matchExpressions': [{'key': 'kube-skim-client', 'operator': 'In', 'values': ['true']}]}}]}]
                """));
  }

  private static void assertServesTrimmed(Http api) {
    assertThat(api.get(releases.path("shop", "cart")).ok().json().get("spec"))
        .isEqualTo(Json.json("{'version': '1.2'}"));
  }

  /** The kubelet names the pod's address as the Host, which the API port may refuse. */
  private static void assertProbesPass(AdmittedPod pod, Skim skim) {
    Http kubelet = skim.management().withHeader("Host", "192.0.2.7:" + pod.port("management"));
    assertThat(pod.probePaths()).allSatisfy(path -> kubelet.get(path).ok());
  }

  private static String nameOf(String overlay) {
    return "kube-skim-" + overlay;
  }

  private static JsonNode get(String kind, String name) {
    return cluster.admin().get(COLLECTIONS.get(kind) + "/" + name).ok().json();
  }

  private static String kubectl(String... arguments) {
    return cluster.kubectl("-n", NAMESPACE).args(arguments).run().ok();
  }

  /** An overlay's Pod as the apiserver stored it, and the part of a kubelet that runs it. */
  private record AdmittedPod(Pod pod) {
    static AdmittedPod of(String overlay) {
      return new AdmittedPod(YAML.convertValue(get("pod", nameOf(overlay)), Pod.class));
    }

    Container container() {
      return Stream.of(pod.getSpec().getInitContainers(), pod.getSpec().getContainers())
          .flatMap(List::stream)
          .filter(container -> container.getName().equals("kube-skim"))
          .findFirst()
          .orElseThrow();
    }

    int port(String name) {
      return container().getPorts().stream()
          .filter(port -> port.getName().equals(name))
          .mapToInt(ContainerPort::getContainerPort)
          .findFirst()
          .orElseThrow();
    }

    Stream<String> probePaths() {
      Container container = container();
      return Stream.of(
              container.getStartupProbe(),
              container.getReadinessProbe(),
              container.getLivenessProbe())
          .map(Probe::getHttpGet)
          .map(request -> request.getPath());
    }

    /** The lines of access.properties. */
    List<String> access() {
      return files("settings").get("access.properties").lines().toList();
    }

    Skim start() throws IOException {
      return onLoopback().start();
    }

    /** On the ports that the testbed chooses. */
    Skim.Builder onLoopback() throws IOException {
      return launcher(
          text ->
              text.replace("0.0.0.0", "127.0.0.1")
                  .replaceAll("quarkus\\.http\\.port=\\d+", "")
                  .replaceAll("ssl-port=\\d+", "ssl-port=\\${quarkus.http.port}"));
    }

    /** Lays the volumes out under a scratch root, and points every setting's paths there. */
    Skim.Builder launcher(UnaryOperator<String> edit) throws IOException {
      Path root = Scratch.folder("pod");
      UnaryOperator<String> adapt =
          text -> edit.apply(text).replaceAll("(^|[=,])/", "$1" + root + "/");
      for (VolumeMount mount : container().getVolumeMounts()) {
        Path folder = Files.createDirectories(Path.of(root + mount.getMountPath()));
        for (var file : files(mount.getName()).entrySet()) {
          boolean settings = file.getKey().endsWith(".properties");
          Files.writeString(
              folder.resolve(file.getKey()),
              settings ? adapt.apply(file.getValue()) : file.getValue());
        }
      }
      Skim.Builder launcher =
          Skim.offline()
              .env("KUBECONFIG", null)
              .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
              .env("KUBERNETES_SERVICE_PORT", cluster.port())
              .env("KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN", root + CREDENTIALS + "/token")
              .env("KUBERNETES_CERTS_CA_FILE", root + CREDENTIALS + "/ca.crt");
      for (EnvVar variable : container().getEnv()) {
        launcher.env(variable.getName(), adapt.apply(variable.getValue()));
      }
      return launcher;
    }

    private Map<String, String> files(String volumeName) {
      Volume volume =
          pod.getSpec().getVolumes().stream()
              .filter(candidate -> candidate.getName().equals(volumeName))
              .findFirst()
              .orElseThrow();
      Map<String, String> files = new HashMap<>();
      if (volume.getConfigMap() != null) {
        files.putAll(data("configmap", volume.getConfigMap().getName()));
      } else if (volume.getSecret() != null) {
        files.putAll(data("secret", volume.getSecret().getSecretName()));
        files.replaceAll(
            (name, value) -> new String(Base64.getDecoder().decode(value), StandardCharsets.UTF_8));
      } else if (volume.getProjected() != null) {
        Account account = new Account(cluster, NAMESPACE, pod.getSpec().getServiceAccountName());
        for (VolumeProjection source : volume.getProjected().getSources()) {
          if (source.getConfigMap() != null) {
            files.putAll(data("configmap", source.getConfigMap().getName()));
          } else if (source.getServiceAccountToken() != null) {
            files.put(source.getServiceAccountToken().getPath(), account.token());
          }
        }
      }
      return files;
    }

    private static Map<String, String> data(String kind, String name) {
      Map<String, String> data = new HashMap<>();
      get(kind, name).get("data").forEachEntry((key, value) -> data.put(key, value.asText()));
      return data;
    }
  }
}
