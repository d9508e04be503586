package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Names that no pattern can judge: of resources, against kubectl, and of objects. */
class NamesByDiscoveryIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String GROUP = Scratch.name("works") + ".example";
  private static final List<String> names = new ArrayList<>();

  /** What kubectl finds under each of the names: one object. */
  private static List<JsonNode> found;

  @BeforeAll
  static void askKubectl() {
    install("kilns.v2." + GROUP, "v2." + GROUP, "Kiln");
    install("pot." + GROUP, GROUP, "Pot");
    // Both readings of this name exist.
    install("urns.v1." + GROUP, GROUP, "Urn");
    cluster.crd("v1." + GROUP, "Urn").clusterScoped().install().create("", "one");
    Crd jugs = install("jugs.stable." + GROUP, GROUP, "Jug");
    jugs.edit(
        spec ->
            spec.withArray("/versions")
                .add(
                    ((ObjectNode) spec.at("/versions/0").deepCopy())
                        .put("name", "stable")
                        .put("storage", false)));
    Eventually.eventually(
        () -> {
          Command kubectl = cluster.kubectl("get", String.join(",", names), "-o", "json");
          found = Json.elements(Json.parse(kubectl.run().ok()).get("items"));
          assertThat(found).hasSameSizeAs(names);
        });
  }

  @Test
  void theServiceFindsWhatKubectlFinds() {
    try (Skim skim = withEveryName().startUnready()) {
      for (int i = 0; i < names.size(); i++) {
        skim.awaitState("r" + i, "synced");
        JsonNode theirs = found.get(i);
        String path = "/apis/" + theirs.get("apiVersion").asText() + "/" + plural(theirs) + "/one";

        assertThat(skim.api().get(path).ok().json()).isEqualTo(theirs);
      }
    }
  }

  @Test
  void rbacAsksTheClusterAndGrantsWhatKubectlFinds() {
    Command.Result result = withEveryName().run("rbac");

    for (JsonNode theirs : found) {
      String group = theirs.get("apiVersion").asText().replaceFirst("/.*", "");
      assertThat(result.ok()).contains(rule(group, plural(theirs)));
    }
    assertThat(result.stderr()).isEmpty();
  }

  @Test
  void theBeginningOfAGroupIsNeitherCachedNorGranted() {
    String beginning = GROUP.replace(".example", ".exam");
    Skim.Builder settings = Skim.on(cluster).resource("it", "pots." + beginning);

    Command.Result result = settings.run("rbac");

    assertThat(result.ok()).contains(rule(beginning, "pots")).doesNotContain(GROUP);
    assertThat(result.stderr()).contains("does not serve pots." + beginning).hasLineCount(1);
    try (Skim skim = settings.startUnready()) {
      skim.awaitState("it", "absent");
    }
  }

  @Test
  void rbacSaysThatAKubeconfigIsRefused() {
    Skim.Builder settings = Skim.on(Scratch.file("kubeconfig", "clusters: ["));

    Command.Result result = settings.resource("kilns", "kilns.works.example").run("rbac");

    assertThat(result.ok()).contains(rule("works.example", "kilns"));
    assertThat(result.stderr()).contains("the kubeconfig is refused").hasLineCount(1);
  }

  @Test
  void withNoAnswerRbacSaysWhatItAssumes() {
    Skim.Builder unreachable = Skim.on(Kubeconfig.write("http://127.0.0.1:" + Scratch.port()));

    Command.Result result = unreachable.resource("kilns", "kilns.v2.works.example").run("rbac");

    assertThat(result.ok()).contains(rule("works.example", "kilns"));
    assertThat(result.stderr()).contains("without the cluster", "only a cluster").hasLineCount(2);
  }

  @Test
  void offlineRbacDoesNotAsk() {
    Command.Result result = Skim.on(cluster).resource("it", names.get(0)).run("rbac", "--offline");

    assertThat(result.ok()).contains(rule(GROUP, "kilns"));
    assertThat(result.stderr()).contains("only a cluster").hasLineCount(1);
  }

  @Test
  void anObjectThatIsListedCanBeGot() {
    Resource roles =
        cluster.resource("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles");
    List<String> odd =
        new ArrayList<>(List.of("a".repeat(513), "b".repeat(20_000), "é".repeat(600)));
    odd.addAll(List.of(" ", "...", "watch", "status", "A b+c", "a?b#c;d", "a,b=c!d", "a\\b\"c'"));
    odd.addAll(List.of("<&>{}[]|^`*:@", "a\tb\r\nc", "\u0001\u007f", "\u2028\ufffd", "😀"));
    odd.forEach(name -> roles.create("", name, "{'metadata': {'labels': {'odd': 'name'}}}"));
    Skim.Builder settings =
        Skim.on(cluster)
            .resource("roles", roles, "label-selector=odd", "strip-bookkeeping=false")
            .set("skim.auth.mode", "kubernetes");

    try (Skim skim = settings.start()) {
      Http api = skim.api().withToken(cluster.adminToken());
      assertThat(api.get(roles.path()).names()).containsExactlyInAnyOrderElementsOf(odd);
      assertSoftly(
          softly -> {
            for (String name : odd) {
              String path = roles.path("", URLEncoder.encode(name, UTF_8).replace("+", "%20"));
              Reply ours = api.get(path);
              softly.assertThat(ours.json()).isEqualTo(cluster.admin().get(path).ok().json());
            }
          });
      api.get(roles.path("", "c".repeat(513))).failure(404);
    } finally {
      cluster.admin().delete(roles.path() + "?labelSelector=odd").ok();
    }
  }

  private static Crd install(String name, String group, String kind) {
    Crd crd = cluster.crd(group, kind).clusterScoped().install();
    crd.create("", "one");
    names.add(name);
    return crd;
  }

  private static Skim.Builder withEveryName() {
    Skim.Builder settings = Skim.on(cluster);
    for (int i = 0; i < names.size(); i++) {
      settings.resource("r" + i, names.get(i));
    }
    return settings;
  }

  private static String plural(JsonNode object) {
    return object.get("kind").asText().toLowerCase(Locale.ROOT) + "s";
  }

  private static String rule(String group, String plural) {
    return "apiGroups: [\"%s\"]\n    resources: [\"%s\"]".formatted(group, plural);
  }
}
