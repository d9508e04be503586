package dev.kubeskim.it;

import static io.smallrye.config.ConfigMappings.ConfigClass.configClass;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.config.SkimConfig;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.Helm;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the Helm chart makes of its values, with no cluster. */
class ChartValuesIT {
  private static final String PODS = "resources: {a: {resource: pods}}\n";
  private static final String EVERYTHING =
      PODS
          + """
          mode: shared
          node: {enabled: true, snapshots: {enabled: true}}
          server: {autoscaling: {enabled: true}}
          certificate: {enabled: true}
          serviceMonitor: {enabled: true}
          prometheusRule: {enabled: true}
          """;

  private static Path authority;

  @BeforeAll
  static void issueAnAuthority() {
    Path folder = Scratch.folder("authority");
    Tls.issue(folder);
    authority = folder.resolve("tls.crt");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{}", EVERYTHING, PODS + "mode: sidecar"})
  void passesLint(String values) {
    Helm.with(values, "lint", "--strict", Helm.CHART).run().ok();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        // Names, versions and lists, with and without a CRD.
        """
        resources:
          core: {resource: [configmaps, pods.v1., services.v1, Nodes]}
          built-in: {resource: "deployments.apps, jobs.v1.batch,ingresses.networking.k8s.io,events.events.k8s.io"}
          My_own.kinds: {resource: [kilns.v2beta1.works.example, Pots.Works.Example, gateways.gateway.networking.k8s.io]}
          removed: null
        """,
        // Namespaces: the release's own among them, and one that looks like a number.
        """
        resources:
          a: {resource: [kilns.works.example, secrets], namespaces: [shop, "123", "no"], optional-namespaces: true}
          b: {resource: pots.works.example, namespaces: "shop, tools", max-bytes: 2097152}
        """,
        // Wildcards, and what is excluded from them.
        """
        resources:
          a:
            resource: ["*.works.example", "*.old.example", "*.a.b.example", "*.b.example", "*.apps", kilns.other.example]
            exclude: [pots.works.example, "*.old.example", "*.*.b.example"]
          b: {resource: "*.shop.example", namespaces: [shop]}
        """,
        // Selectors.
        """
        mode: sidecar
        resources:
          a: {resource: kilns.works.example, namespace-selector: "tenant=yes,env in (prod,stage)", label-selector: "!legacy"}
          b: {resource: configmaps, namespace-selector: tenant, field-selector: "metadata.namespace!=x, metadata.name == one"}
          c: {resource: secrets, field-selector: metadata.name!=one}
          d: {resource: roles.rbac.authorization.k8s.io, field-selector: 'metadata.name=a\\,b\\=c'}
          e: {resource: pods, field-selector: "spec.nodeName=${NODE_NAME}"}
        """,
        // Node copies, on plain HTTP and on TLS.
        """
        resources:
          a: {resource: kilns.works.example, namespaces: [shop], keep: [spec.size], indexes: [spec.size]}
          b: {resource: pods, namespace-selector: tenant}
        node: {enabled: true}
        """,
        """
        mode: shared
        resources:
          a: {resource: kilns.works.example, namespaces: [shop, tools], field-selector: metadata.name=one}
          b: {resource: pods, namespace-selector: tenant}
          c: {resource: secrets}
        settings: {skim.limits.buffered-bytes: 16777216, skim.auth.audiences: [one, two], skim.heartbeat: 10}
        node:
          enabled: true
          omit: [c]
          resources: {a: {namespaces: [shop]}, b: {field-selector: "spec.nodeName=${NODE_NAME}"}}
        """,
        """
        mode: sidecar
        resources: {a: {resource: kilns.works.example, namespace-selector: tenant}}
        sidecar: {upstream: "http://cache.tools.svc"}
        """,
      })
  void rulesAreThoseThatRbacPrintsForSettingsThatPassCheck(String values) {
    List<JsonNode> objects = render(values);
    assertThat(ofKind(objects, "ConfigMap"))
        .isNotEmpty()
        .allSatisfy(
            settings -> {
              Skim.Builder skim = reading(settings);
              skim.run("check").ok();
              List<JsonNode> roles =
                  objects.stream()
                      .filter(object -> Json.name(object).equals(Json.name(settings) + ":tools"))
                      .toList();
              assertThat(grants(roles))
                  .isNotEmpty()
                  .isEqualTo(grants(Helm.objects(skim.run("rbac", "--offline").ok())));
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "deploy",
        "certificate.cert-manager.io",
        "Ingress.networking.k8s.io",
        "storageclasses.storage",
        "*.*.example.com"
      })
  void saysWhatToDoAboutANameThatOnlyAClusterCanResolve(String resource) {
    String values = "resources: {a: {resource: '" + resource + "'}}\n";
    assertThat(refusal(values)).contains("resources.a.resource", "write ", "rbac.create=false");
    assertThat(grants(render(values + "rbac: {create: false}"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          replica: 3                                                                | replica
          server: {autoscaling: {enable: true}}                                     | enable
          resources: {b: {resource: nodes, kep: [spec]}}                            | kep
          resources: {b: {keep: [spec]}}                                            | resource
          resources: {b: {resource: nodes, keep: []}}                               | keep
          resources: {b: {resource: secrets, namespaces: ""}}                       | namespaces
          resources: {b: {resource: secrets, namespaces: [no]}}                     | namespaces
          resources: {b: {resource: secrets, namespaces: "${MINE}"}}                | namespaces
          resources: {b: {resource: "*.*"}}                                         | not a wildcard
          resources: {a: null}                                                      | nothing to cache
          resources: {a: {field-selector: "spec.nodeName=${NODE_NAME}"}}            | no variable NODE_NAME
          resources: null                                                           | nothing to cache
          image: {repository: "example.com:5000/skim:1.0"}                          | image.tag
          server: {containerResources: {limits: {memory: 512m}}}                    | write Mi
          settings: {skim.heartbeet: 10s}                                           | skim.heartbeet
          settings: {skim.auth.mode: none}                                          | skim.auth.mode
          settings: {quarkus.http.port: 81}                                         | derives quarkus.http.port
          settings: {skim.forward: reads}                                           | use mode shared or sidecar
          certificate: {enabled: true}                                              | only mode shared
          node: {enabled: true, resources: {b: {optional: true}}}                   | no entry b
          {mode: sidecar, node: {enabled: true}}                                    | deploys no server
          serviceAccount: {create: false}                                           | serviceAccount.name
          networkPolicy: {clients: [{podSelectr: {}}]}                              | podSelectr
          """)
  void refusesAMistake(String values, String message) {
    assertThat(refusal(values, PODS)).contains(message);
  }

  @Test
  void textStaysText() {
    String path = "metadata.annotations['a: #b ${HOME} \\\\\\\\${HOME} $$ \\\"c\\\" {{ .d }}']";
    JsonNode settings =
        one(
            render("resources: {a: {resource: pods, keep: [spec], indexes: [\"" + path + "\"]}}"),
            "ConfigMap",
            "r-kube-skim");
    // The refusal of an index on a field that is not kept quotes the path as kube-skim read it.
    assertThat(reading(settings).run("check").stderr())
        .contains("a: #b ${HOME} \\\\${HOME} $$ \"c\" {{ .d }}", "is trimmed away");
  }

  @Test
  void aRuleCannotNameWhatDiffersFromNodeToNode() {
    String values =
        """
        mode: sidecar
        resources: {a: {resource: nodes, field-selector: "metadata.name=${NODE_NAME}"}}
        """;
    assertThat(grants(render(values))).containsExactly("  nodes [] list", "  nodes [] watch");
  }

  @Test
  void everySettingCanBeGivenOrIsDerived() throws IOException {
    JsonNode schema = Json.parse(Files.readString(Path.of(Helm.CHART, "values.schema.json")));
    Set<String> known = new TreeSet<>();
    schema.at("/definitions/settings/properties").fieldNames().forEachRemaining(known::add);
    schema
        .at("/properties/resources/additionalProperties/properties")
        .fieldNames()
        .forEachRemaining(key -> known.add("skim.resources.*." + key));
    for (JsonNode settings : ofKind(render(EVERYTHING), "ConfigMap")) {
      file(settings, "service.yaml").fieldNames().forEachRemaining(known::add);
    }
    assertThat(known)
        .filteredOn(key -> key.startsWith("skim."))
        .containsExactlyInAnyOrderElementsOf(
            configClass(SkimConfig.class).getProperties().keySet().stream()
                .filter(key -> !key.endsWith("[*]"))
                .toList());
  }

  @Test
  void theServerIsAFleetWithTimeToDrain() {
    List<JsonNode> objects = render(PODS);
    assertThat(one(objects, "ConfigMap", "r-kube-skim").at("/data/service.yaml").asText().lines())
        .contains(
            "skim.fleet: tools/r-kube-skim", "skim.drain: 20s", "skim.auth.stream-recheck: 5m");
    assertThat(one(objects, "Service", "r-kube-skim").get("spec").has("sessionAffinity")).isFalse();
    JsonNode pod = podTemplate(PODS + "shutdown: {delaySeconds: 7, drainSeconds: 100}");
    assertThat(pod.at("/spec/terminationGracePeriodSeconds").asInt())
        .isGreaterThan(7 + 100 + 10 + 5);
  }

  @Test
  void aNodeCopyLeavesTrimmingAndSelectingToTheServer() {
    String values =
        """
        resources:
          a: {resource: pods, keep: [spec], drop: [spec.volumes], label-selector: x, field-selector: "status.phase=Running,metadata.name=one"}
        node: {enabled: true, resources: {a: {field-selector: "spec.nodeName=${NODE_NAME}"}}}
        """;
    assertThat(file(one(render(values), "ConfigMap", "r-kube-skim-node"), "resources.yaml"))
        .isEqualTo(
            Json.json(
                """
                {'skim.resources.a.resource': 'pods', 'skim.resources.a.strip-bookkeeping': 'false',
                 'skim.resources.a.field-selector': 'metadata.name=one,spec.nodeName=${NODE_NAME}'}
                """));
  }

  @Test
  void changedSettingsRollThePodsUnlessTheyCanBeReloaded() {
    String nodes = "resources: {a: {resource: nodes}}\n";
    assertThat(podTemplate(nodes)).isNotEqualTo(podTemplate(PODS));
    assertThat(podTemplate(nodes + "reload: true"))
        .isEqualTo(podTemplate(PODS + "reload: true"))
        .isNotEqualTo(podTemplate(nodes + "reload: true\nsettings: {skim.heartbeat: 10s}"));
  }

  @Test
  void theNetworkPolicyAdmitsLabelledPodsAndNodeCopies() {
    List<JsonNode> objects =
        render(PODS + "node: {enabled: true}\nnetworkPolicy: {monitoring: []}");
    JsonNode copies = one(objects, "DaemonSet", "r-kube-skim-node").at("/spec/selector");
    assertThat(one(objects, "NetworkPolicy", "r-kube-skim").at("/spec/ingress"))
        .isEqualTo(
            Json.json(
                """
                [{'ports': [{'port': 8080}], 'from': [
                  {'podSelector': {'matchLabels': {'r-kube-skim-client': 'true'}}}, {'podSelector': %s}]}]
                """
                    .formatted(copies)));
  }

  @Test
  void theAlertsAreThoseOfTheRuleFile() throws IOException {
    assertThat(one(render(EVERYTHING), "PrometheusRule", "r-kube-skim").get("spec"))
        .as("k8s/chart/files/alerts.yaml is a copy of k8s/monitoring/alerts.yaml")
        .isEqualTo(Helm.objects(Files.readString(Path.of("k8s/monitoring/alerts.yaml"))).get(0));
  }

  @Test
  void releasesShareNoObjectEvenWithLongNames() {
    String stem = "x".repeat(52);
    String values = EVERYTHING.replace("pods}", "pods, namespaces: [shop]}");
    List<JsonNode> objects = new ArrayList<>();
    objects.addAll(render(values, stem + "a", "tools"));
    objects.addAll(render(values, stem + "b", "tools"));
    objects.addAll(render(values, stem + "a", "shop"));
    assertThat(objects)
        .map(object -> object.get("kind") + Json.key(object))
        .doesNotHaveDuplicates();
    assertThat(ofKind(objects, "Service")).map(Json::name).allMatch(name -> name.length() <= 63);
  }

  private static List<JsonNode> render(String values) {
    return render(values, "r", "tools");
  }

  private static List<JsonNode> render(String values, String release, String namespace) {
    return Helm.objects(
        Helm.with(values, "template", release, Helm.CHART, "--namespace", namespace).run().ok());
  }

  private static String refusal(String values) {
    return refusal(values, "{}");
  }

  private static String refusal(String values, String onTopOf) {
    String first = Scratch.file("first.yaml", onTopOf).toString();
    Command.Result result = Helm.with(values, "template", Helm.CHART, "--values", first).run();
    assertThat(result.status()).isNotZero();
    return result.stderr();
  }

  private static JsonNode podTemplate(String values) {
    return one(render(values), "Deployment", "r-kube-skim").at("/spec/template");
  }

  private static List<JsonNode> ofKind(List<JsonNode> objects, String kind) {
    return objects.stream().filter(object -> object.get("kind").asText().equals(kind)).toList();
  }

  private static JsonNode one(List<JsonNode> objects, String kind, String name) {
    return ofKind(objects, kind).stream()
        .filter(object -> Json.name(object).equals(name))
        .findFirst()
        .orElseThrow();
  }

  private static JsonNode file(JsonNode configMap, String name) {
    return Helm.objects(configMap.get("data").get(name).asText()).get(0);
  }

  /** kube-skim with a ConfigMap's settings, for a command. */
  private static Skim.Builder reading(JsonNode configMap) {
    List<String> files =
        configMap
            .get("data")
            .valueStream()
            .map(
                text -> text.asText().replace("/var/run/kube-skim/upstream/ca.crt", "" + authority))
            .map(text -> Scratch.file("settings.yaml", text).toString())
            .toList();
    return Skim.offline()
        .env("NODE_NAME", "node-1")
        .env("QUARKUS_CONFIG_LOCATIONS", String.join(",", files));
  }

  /** What the roles among these objects allow, each as "NAMESPACE GROUP RESOURCE [NAMES] VERB". */
  private static Set<String> grants(List<JsonNode> objects) {
    Set<String> grants = new TreeSet<>();
    for (JsonNode role : objects) {
      String namespace = role.at("/metadata/namespace").asText();
      for (JsonNode rule : role.path("rules")) {
        String group = String.join(",", texts(rule, "apiGroups").toList());
        String resource = String.join(",", texts(rule, "resources").toList());
        String names = texts(rule, "resourceNames").toList().toString();
        texts(rule, "verbs")
            .forEach(verb -> grants.add(String.join(" ", namespace, group, resource, names, verb)));
      }
    }
    return grants;
  }

  private static Stream<String> texts(JsonNode rule, String field) {
    return rule.path(field).valueStream().map(JsonNode::asText).sorted();
  }
}
