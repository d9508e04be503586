package dev.kubeskim.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.Variables;
import dev.kubeskim.meta.ServiceAccount;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RbacTest {
  private static final String EVERY_CRD = "get customresourcedefinitions.apiextensions.k8s.io";

  private final List<String> notes = new ArrayList<>();
  private FakeCluster cluster = new FakeCluster();
  private boolean exact;
  @TempDir Path folder;

  @BeforeEach
  void fillTheCluster() {
    cluster.serve(true, "buckets.s3.up.io", "keys.s3.up.io", "roles.iam.up.io", "vms.ec2.up.io");
    cluster.serve(true, "configs.up.io", "secrets");
  }

  @Test
  void aFleetGetsARoleForTheLeasesOfItsNamespace() {
    assertThat(yaml("a.resource=secrets;skim.fleet=ops/skim", null))
        .endsWith(
            """
            kind: Role
            metadata:
              name: "it"
              namespace: "ops"
            rules:
              - apiGroups: ["coordination.k8s.io"]
                resources: ["leases"]
                verbs: ["list", "create", "update", "delete"]
            """);
  }

  @Test
  void aNamedResourceGetsWhatItAlwaysDid() {
    assertThat(yaml("a.resource=keys.s3.up.io", new ServiceAccount("ops", "skim")))
        .isEqualTo(
            """
            apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRole
            metadata:
              name: "it"
            rules:
              - apiGroups: ["s3.up.io"]
                resources: ["keys"]
                verbs: ["list", "watch"]
              # Only for kubectl's columns: without it, tables show name and age.
              - apiGroups: ["apiextensions.k8s.io"]
                resources: ["customresourcedefinitions"]
                resourceNames: ["keys.s3.up.io"]
                verbs: ["get"]
            ---
            apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRoleBinding
            metadata:
              name: "it"
            roleRef:
              apiGroup: rbac.authorization.k8s.io
              kind: ClusterRole
              name: "it"
            subjects:
              - kind: ServiceAccount
                namespace: "ops"
                name: "skim"
            """);
  }

  @Test
  void aListAndAWholeGroupNeedNoCluster() throws IOException {
    cluster = null;

    assertThat(rules("a.resource=pods,jobs.batch,*.s3.up.io;a.namespaces=east"))
        .containsExactly(
            EVERY_CRD, "east: list pods.", "east: list jobs.batch", "east: list *.s3.up.io");
    assertThat(notes).isEmpty();
  }

  @Test
  void aFamilyOfGroupsBecomesThoseThatExistAndAreTheEntrysOwn() throws IOException {
    cluster.unanswered.add("down.up.io");

    assertThat(
            rules(
                "a.resource=*.*.up.io;a.exclude=*.iam.up.io;b.resource=*.s3.up.io;b.namespaces=x"))
        .containsExactly("list *.down.up.io", "list *.ec2.up.io", EVERY_CRD, "x: list *.s3.up.io");
    assertThat(notes).singleElement().asString().contains("RBAC cannot express *.*.up.io");
  }

  @Test
  void withNoClusterAFamilyOfGroupsIsRefused() {
    cluster = null;

    assertThatThrownBy(() -> rules("a.resource=*.*.up.io"))
        .hasMessageContaining("needs a cluster to tell what to name for *.*.up.io");
  }

  @Test
  void anExcludedResourceIsGrantedAndTheYamlSaysSo() throws IOException {
    String settings = "a.resource=*.s3.up.io;a.exclude=keys";

    assertThat(rules(settings)).containsExactly("list *.s3.up.io", EVERY_CRD);
    assertThat(notes).singleElement().asString().contains("a.exclude", "--exact");
    assertThat(yaml(settings, null)).startsWith("# " + notes.get(0) + "\n");
  }

  @Test
  void exactGrantsTodaysMembersAlone() throws IOException {
    exact = true;

    assertThat(rules("a.resource=*.s3.up.io;a.exclude=keys"))
        .containsExactly("list buckets.s3.up.io", EVERY_CRD + " buckets.s3.up.io");
    assertThat(notes).singleElement().asString().contains("again when a CRD is added");
  }

  @Test
  void exactNeedsAnAnswerFromEachGroupThatIsNotExcluded() throws IOException {
    exact = true;
    cluster.unanswered.add("down.up.io");

    assertThatThrownBy(() -> rules("a.resource=*.*.up.io")).hasMessageContaining("incomplete");
    assertThat(rules("a.resource=*.*.up.io;a.exclude=*.down.up.io"))
        .contains("list buckets.s3.up.io");
  }

  @Test
  void aNamespaceSelectorNeedsTheWholeClusterAndItsNamespaces() throws IOException {
    assertThat(
            rules(
                "a.resource=pods;a.namespace-selector=x;b.resource=secrets;b.namespace-selector=y"))
        .containsExactly("list pods.", "list secrets.", "list namespaces.");
    assertThat(notes).hasSize(2).allMatch(note -> note.contains("cover every namespace"));
  }

  private String yaml(String lines, ServiceAccount account) {
    Settings settings = Variables.ofEntries(folder, lines);
    Rbac rbac = new Rbac(notes::add);
    rbac.grant(
        settings,
        new RuleTargets(null, notes::add)::of,
        new WildcardTargets(settings, cluster, exact));
    return rbac.yaml("it", account);
  }

  /** Each rule as "NAMESPACE: FIRST-VERB RESOURCE.GROUP NAMES". */
  private List<String> rules(String lines) throws IOException {
    List<String> rules = new ArrayList<>();
    for (String document : yaml(lines, null).split("---\n", -1)) {
      JsonNode role = new YAMLMapper().readTree(document);
      String namespace = role.at("/metadata/namespace").asText();
      for (JsonNode rule : role.path("rules")) {
        StringBuilder text = new StringBuilder(namespace.isEmpty() ? "" : namespace + ": ");
        text.append(rule.at("/verbs/0").asText()).append(' ');
        text.append(rule.at("/resources/0").asText()).append('.');
        text.append(rule.at("/apiGroups/0").asText());
        rule.path("resourceNames").forEach(name -> text.append(' ').append(name.asText()));
        rules.add(text.toString());
      }
    }
    return rules;
  }
}
