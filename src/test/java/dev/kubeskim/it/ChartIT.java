package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.AdmittedPod;
import dev.kubeskim.testbed.Authority;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Helm;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import io.fabric8.kubernetes.api.model.Container;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The Helm chart, installed once in each mode in one namespace that enforces {@code restricted}.
 */
@Order(12)
class ChartIT {
  private static final String NAMESPACE = "tools";
  private static final String RELEASES =
      """
      resources:
        releases: {resource: releases.fleet.example.com, keep: [spec.version]}
      """;

  private static final Authority AUTHORITY = new Authority();

  private static ControlPlane cluster;
  private static Resource releases;
  private static String parentChart;

  @BeforeAll
  static void installInARestrictedNamespace() {
    cluster = ControlPlane.start();
    cluster.kubectl("apply", "-f", "hack/workload/crd.json").run().ok();
    releases = cluster.resource("fleet.example.com/v1", "Release", "releases");
    eventually(() -> cluster.admin().get(releases.path()).ok());
    cluster.namespace("shop");
    releases.create(
        "shop",
        "cart",
        "{'metadata': {'labels': {'node': 'node-1'}}, 'spec': {'version': '1.2', 'note': 'x'}}");
    releases.create("shop", "till", "{'metadata': {'labels': {'node': 'node-2'}}}");
    cluster.crd("monitoring.coreos.com", "ServiceMonitor").install();
    cluster.crd("monitoring.coreos.com", "PrometheusRule").install();
    cluster.crd("cert-manager.io", "Certificate").install();
    cluster.crd("cert-manager.io", "Issuer").install();

    cluster.namespace(NAMESPACE);
    kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted");
    // A real cluster's controller manager publishes this one.
    kubectl("create", "configmap", "kube-root-ca.crt", "--from-file=ca.crt=" + cluster.authority());

    installInternal();
    installShared();
    Path copy = Scratch.folder("k8s");
    Command.of("cp", "-R", "k8s/.", copy.toString()).run().ok();
    parentChart = copy.resolve("examples/parent-chart").toString();
    Helm.of("dependency", "build", parentChart).run().ok();
  }

  private static void installInternal() {
    String values =
        """
        fullnameOverride: internal
        server: {settings: {quarkus.log.console.format: "${HOME} %s%n"}}
        node: {enabled: true, resources: {releases: {label-selector: "node=${NODE_NAME}"}}}
        """;
    install("internal", Helm.CHART, RELEASES + values);
    admit("deployments", "internal");
    admit("daemonsets", "internal-node");
  }

  private static void installShared() {
    String values =
        """
        mode: shared
        fullnameOverride: shared
        server: {autoscaling: {enabled: true}, snapshots: {enabled: true}}
        node: {enabled: true}
        certificate: {enabled: true}
        serviceMonitor: {enabled: true}
        prometheusRule: {enabled: true}
        """;
    install("shared", Helm.CHART, RELEASES + values);
    for (String name : List.of("shared", "shared-node")) {
      // What cert-manager would do, but for an address that the test can reach.
      JsonNode certificate = get("/apis/cert-manager.io/v1", "certificates", name).get("spec");
      assertThat(certificate.get("dnsNames")).map(JsonNode::asText).contains(name + ".tools.svc");
      Authority.Issued issued = AUTHORITY.server("IP:127.0.0.1");
      kubectl(
          "create",
          "secret",
          "generic",
          certificate.get("secretName").asText(),
          "--from-file=tls.crt=" + issued.certificate(),
          "--from-file=tls.key=" + issued.key(),
          "--from-file=ca.crt=" + AUTHORITY.certificate());
    }
    admit("deployments", "shared");
    admit("daemonsets", "shared-node");
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @Test
  void internalServesItsNodeCopyWhatIsForThatNode() throws IOException {
    AdmittedPod copy = pod("internal-node");
    try (Skim server = pod("internal").start();
        Skim node = copy.chainedTo("internal.tools.svc", server).start()) {
      assertServesTrimmed(server.api());
      assertServesTrimmed(node.api());
      assertThat(node.api().get(releases.path()).ok().json().get("items"))
          .map(Json::name)
          .containsExactly("cart");
      pod("internal").assertProbesPass(server);
      copy.assertProbesPass(node);
      assertThat(server.log()).as("a setting stays text").contains("${HOME} ");
    }
  }

  @Test
  void sharedServesCallersANodeCopyAndAChainedSidecarOverTls() throws IOException {
    Account reader = cluster.account("shop");
    reader.grantIn("shop", releases.rule("get"));
    kubectl("create", "configmap", "trust", "--from-file=bundle.pem=" + AUTHORITY.certificate());
    Account own = cluster.account(NAMESPACE);
    String values =
        """
        kube-skim:
          resources: {releases: {keep: null}}
          serviceAccount: {create: false, name: '{{ "%s" }}'}
          sidecar: {upstream: "https://shared.tools.svc", upstreamCa: {configMap: trust, key: bundle.pem}}
        """;
    install("chained", parentChart, values.formatted(own.name()));
    AdmittedPod application = admit("deployments", "chained");
    assertThat(application.pod().getSpec().getServiceAccountName()).isEqualTo(own.name());

    try (Skim server = pod("shared").start();
        Skim node = pod("shared-node").chainedTo("shared.tools.svc", server).start();
        Skim sidecar = application.chainedTo("shared.tools.svc", server).start()) {
      for (Skim skim : List.of(server, node)) {
        Http api = Http.at("https://127.0.0.1:" + skim.api().port(), AUTHORITY.certificate());
        assertServesTrimmed(api.withToken(reader.token()));
        api.withToken(reader.token()).get(releases.path()).failure(403);
        api.get(releases.path("shop", "cart")).failure(401);
      }
      assertServesTrimmed(sidecar.api());
    }
  }

  @Test
  void aParentChartGetsASidecarAndNoServer() throws IOException {
    install("parent", parentChart, "{}");
    String manifest = onCluster(Helm.of("get", "manifest", "parent"));
    assertThat(Helm.objects(manifest))
        .map(object -> object.get("kind").asText())
        .containsExactlyInAnyOrder(
            "Deployment", "ConfigMap", "ServiceAccount", "ClusterRole", "ClusterRoleBinding");

    AdmittedPod pod = admit("deployments", "parent");
    assertThat(pod.container().getRestartPolicy()).isEqualTo("Always");
    assertThat(pod.container().getStartupProbe().getHttpGet().getPath())
        .isEqualTo("/q/health/ready");
    assertThat(pod.files("kube-skim-settings").get("service.yaml").lines())
        .contains("quarkus.http.host: 127.0.0.1");
    assertThat(pod.pod().getSpec().getContainers()).flatMap(Container::getVolumeMounts).isEmpty();
    try (Skim skim = pod.start()) {
      assertServesTrimmed(skim.api());
      pod.assertProbesPass(skim);
    }
  }

  @Test
  void theTestHookPrintsTheMemoryLimit() throws IOException {
    String hook = onCluster(Helm.of("get", "hooks", "internal"));
    cluster.kubectl("create", "-f", "-").stdin(hook).run().ok();
    AdmittedPod pod = pod("internal-check");
    String[] arguments = pod.container().getArgs().toArray(String[]::new);
    assertThat(pod.launcher(UnaryOperator.identity()).run(arguments).ok())
        .contains("Set the memory limit to 212Mi");
  }

  @Test
  void theNotesGrantTheRightsThatOnlyTheClusterCanTell() {
    String values = "{resources: {all: {resource: '*.*.example.com'}}, rbac: {create: false}}";
    String notes = install("manual", Helm.CHART, values);
    String commands = notes.replaceFirst("(?s).*run this in an empty folder:", "");
    Http apiserver = cluster.as(new Account(cluster, NAMESPACE, "manual-kube-skim").token());
    apiserver.get(releases.path()).failure(403);

    Skim.script(cluster, commands).run().ok();

    eventually(() -> apiserver.get(releases.path()).ok());
  }

  @ParameterizedTest
  @ValueSource(strings = {"internal", "internal-node", "shared", "shared-node"})
  void aServiceLeadsToItsOwnPodsApiPort(String name) {
    JsonNode service = get("/api/v1", "services", name).get("spec");
    assertThat(selected("pods", service.get("selector"))).containsExactly(name);
    assertThat(service.get("internalTrafficPolicy").asText())
        .isEqualTo(name.endsWith("-node") ? "Local" : "Cluster");
    int port = pod(name).port(service.at("/ports/0/targetPort").asText());
    assertThat(pod(name).files("kube-skim-settings").get("service.yaml").lines())
        .contains("quarkus.http.host: 0.0.0.0")
        .containsAnyOf("quarkus.http.port: " + port, "quarkus.http.ssl-port: " + port);
  }

  @Test
  void theOtherObjectsFindWhatTheyAreFor() {
    JsonNode budget = get("/apis/policy/v1", "poddisruptionbudgets", "shared");
    assertThat(selected("pods", budget.at("/spec/selector/matchLabels"))).containsExactly("shared");
    JsonNode scaler = get("/apis/autoscaling/v2", "horizontalpodautoscalers", "shared");
    assertThat(scaler.at("/spec/scaleTargetRef/name").asText()).isEqualTo("shared");
    JsonNode monitor = get("/apis/monitoring.coreos.com/v1", "servicemonitors", "shared");
    assertThat(selected("services", monitor.at("/spec/selector/matchLabels")))
        .containsExactly("shared-metrics");
    assertThat(selected("pods", get("/api/v1", "services", "shared-metrics").at("/spec/selector")))
        .containsExactly("shared", "shared-node");
  }

  private static void assertServesTrimmed(Http api) {
    assertThat(api.get(releases.path("shop", "cart")).ok().json().get("spec"))
        .isEqualTo(Json.json("{'version': '1.2'}"));
  }

  private static String install(String release, String chart, String values) {
    return onCluster(Helm.with(values, "install", release, chart));
  }

  private static String onCluster(Command helm) {
    return helm.args("--namespace", NAMESPACE).env("KUBECONFIG", cluster.kubeconfig()).run().ok();
  }

  private static void kubectl(String... arguments) {
    cluster.kubectl("-n", NAMESPACE).args(arguments).run().ok();
  }

  private static AdmittedPod admit(String plural, String name) {
    return AdmittedPod.admit(cluster, get("/apis/apps/v1", plural, name));
  }

  private static AdmittedPod pod(String name) {
    return AdmittedPod.get(cluster, NAMESPACE, name);
  }

  private static JsonNode get(String api, String plural, String name) {
    return cluster.admin().get(api + "/namespaces/tools/" + plural + "/" + name).ok().json();
  }

  /** The names of the core objects that have these labels. */
  private static List<String> selected(String plural, JsonNode labels) {
    List<String> terms =
        labels
            .propertyStream()
            .map(label -> label.getKey() + "=" + label.getValue().asText())
            .toList();
    String path = "/api/v1/namespaces/tools/" + plural;
    JsonNode list = cluster.admin().get(path, "labelSelector", String.join(",", terms)).ok().json();
    return list.get("items").valueStream().map(Json::name).toList();
  }
}
