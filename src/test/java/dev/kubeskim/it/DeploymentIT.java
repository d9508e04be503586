package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.AdmittedPod;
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
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The overlays under k8s/, applied side by side. */
@Order(12)
class DeploymentIT {
  /** The recipe that this class runs, since it has the overlays applied. */
  static final String OPERATOR = "Every CRD of an operator";

  private static final List<String> OVERLAYS = List.of("sidecar", "internal", "shared");
  private static final YAMLMapper YAML = new YAMLMapper();
  private static final String NAMESPACE = "kube-skim";
  private static final Map<String, String> COLLECTIONS =
      Map.of(
          "clusterrole", "/apis/rbac.authorization.k8s.io/v1/clusterroles",
          "deployment", "/apis/apps/v1/namespaces/kube-skim/deployments",
          "networkpolicy", "/apis/networking.k8s.io/v1/namespaces/kube-skim/networkpolicies",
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
    AdmittedPod.admit(cluster, get("deployment", nameOf(overlay)));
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
    AdmittedPod pod = podOf(overlay);
    try (Skim skim = pod.start()) {
      assertServesTrimmed(skim.api());
      pod.assertProbesPass(skim);
    }
  }

  @Test
  void sharedServesOverTlsWhatTheCallersTokenMayRead() throws IOException {
    Account reader = cluster.account("shop");
    reader.grantIn("shop", releases.rule("get"));
    AdmittedPod pod = podOf("shared");
    try (Skim skim = pod.start()) {
      Http api = Http.at("https://127.0.0.1:" + skim.api().port(), tls.resolve("tls.crt"));
      assertServesTrimmed(api.withToken(reader.token()));
      api.withToken(reader.token()).get(releases.path()).failure(403);
      api.get(releases.path("shop", "cart")).failure(401);
      pod.assertProbesPass(skim);
    }
  }

  @ParameterizedTest
  @FieldSource("OVERLAYS")
  void settingsPassCheckWithTheirRealAddresses(String overlay) throws IOException {
    podOf(overlay).launcher(UnaryOperator.identity()).run("check").ok();
  }

  @ParameterizedTest
  @FieldSource("OVERLAYS")
  void clusterRoleIsTheOneThatRbacPrints(String overlay) throws IOException {
    String printed = podOf(overlay).launcher(UnaryOperator.identity()).run("rbac").ok();
    assertThat(get("clusterrole", nameOf(overlay)).get("rules"))
        .containsExactlyInAnyOrderElementsOf(YAML.readTree(printed).get("rules"));
  }

  @Test
  void sidecarHoldsBackAnApplicationThatHasNoToken() {
    AdmittedPod sidecar = podOf("sidecar");
    assertThat(sidecar.container().getRestartPolicy()).isEqualTo("Always");
    assertThat(sidecar.container().getStartupProbe().getHttpGet().getPath())
        .isEqualTo("/q/health/ready");
    assertThat(access(sidecar)).contains("quarkus.http.host=127.0.0.1");
    assertThat(sidecar.pod().getSpec().getContainers())
        .flatMap(Container::getVolumeMounts)
        .noneMatch(mount -> mount.getMountPath().equals(AdmittedPod.CREDENTIALS));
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
    AdmittedPod pod = podOf("snapshot");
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
        pod.assertProbesPass(second);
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
    AdmittedPod pod = podOf("internal-certs");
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

    AdmittedPod pod = podOf(overlay);
    int port = pod.port(service.at("/ports/0/targetPort").asText());
    assertThat(access(pod))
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

  private static String nameOf(String overlay) {
    return "kube-skim-" + overlay;
  }

  private static JsonNode get(String kind, String name) {
    return cluster.admin().get(COLLECTIONS.get(kind) + "/" + name).ok().json();
  }

  private static String kubectl(String... arguments) {
    return cluster.kubectl("-n", NAMESPACE).args(arguments).run().ok();
  }

  private static AdmittedPod podOf(String overlay) {
    return AdmittedPod.get(cluster, NAMESPACE, nameOf(overlay));
  }

  /** The lines of access.properties. */
  private static List<String> access(AdmittedPod pod) {
    return pod.files("settings").get("access.properties").lines().toList();
  }
}
