package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The launcher's commands, which need no cluster, and the role that {@code rbac} prints. */
class CommandsIT {
  @Test
  void helpNamesTheCommandsAndNeedsNoSettings() {
    assertThat(Skim.offline().run("--help").ok()).contains("check", "rbac", "--version");
  }

  /** Every other test starts a copy that has a start-up cache. */
  @Test
  void thePackageRunsAsItIsBuilt() {
    Command launcher = Command.of(Scratch.ROOT.resolve("target/kube-skim/bin/kube-skim"));

    assertThat(launcher.args("--version").run().ok()).startsWith("kube-skim ");
  }

  @Test
  void versionPrintsOneLine() {
    assertThat(Skim.offline().run("--version").ok()).matches("kube-skim \\d+\\.\\d+\\S*\n");
  }

  @ParameterizedTest
  @CsvSource({
    "chek, chek",
    "check now, now",
    "check -o json, needs --cluster",
    "check --service-account a:b, needs --cluster",
    "check --cluster -o yaml, --output",
    "rbac --name, --name",
    "rbac --nam x, --nam",
    "rbac --service-account alone, --service-account"
  })
  void aWrongCommandLineIsRefused(String line, String named) {
    assertThat(refusal(configMaps().run(line.split(" ", -1)))).contains(named);
  }

  @Test
  void checkPassesTheExampleSettingsWithNoCluster() {
    Command.Result result =
        Skim.offline()
            .env("QUARKUS_CONFIG_LOCATIONS", Scratch.ROOT.resolve("application.properties"))
            .run("check");

    assertThat(result.ok()).isNotBlank();
    assertThat(result.stderr()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"check", "rbac"})
  void aWrongSettingIsNamed(String command) {
    assertThat(refusal(configMaps().set("skim.resources.maps.keep", "data..a").run(command)))
        .contains("skim.resources.maps.keep");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0", "::"})
  void beyondLoopbackAuthenticationMustBeChosen(String host) {
    assertThat(refusal(configMaps().set("quarkus.http.host", host).run("check")))
        .contains("skim.auth.mode");
  }

  @ParameterizedTest
  @CsvSource({"0.0.0.0, none", "0.0.0.0, kubernetes", "localhost, ''", "::1, ''"})
  void aChoiceOrLoopbackIsEnough(String host, String mode) {
    configMaps().set("quarkus.http.host", host).set("skim.auth.mode", mode).run("check").ok();
  }

  @Test
  void theServiceRunsUnderThePrintedRoleAndFailsClearlyWithOneVerbLess() {
    ControlPlane cluster = ControlPlane.shared();
    String home = cluster.namespace();
    Account account = cluster.account(home);
    Crd widgets = cluster.crd().column("Size", "integer", ".spec.size").install();
    widgets.create(home, "one");
    Skim.Builder service =
        Skim.on(account.kubeconfig())
            .resource("widgets", widgets)
            .resource("maps", "configmaps", "namespaces=" + home)
            .resource("secret", "secrets", "namespaces=" + home, "field-selector=metadata.name=tls")
            .set("skim.heartbeat", "5s")
            .set("skim.auth.mode", "kubernetes");
    String role =
        service.run("rbac", "--name", home, "--service-account", home + ":" + account.name()).ok();
    cluster.kubectl("apply", "-f", "-").stdin(role).run().ok();
    Http itself = cluster.as(account.token());
    eventually(() -> itself.get(widgets.path()).ok());
    eventually(() -> itself.get("/api/v1/namespaces/" + home + "/configmaps").ok());

    try (Skim skim = service.start()) {
      Http admin = skim.api().withToken(cluster.adminToken());
      widgets.create(home, "two");
      skim.eventually(() -> assertThat(admin.get(widgets.path()).names()).contains("two"));
      Http table = admin.withHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io");
      assertThat(table.get(widgets.path()).ok().text()).contains("\"Size\"");
      assertThat(skim.log()).doesNotContainIgnoringCase("forbidden");
    }
    for (String more :
        List.of(
            widgets.path(home, "one"),
            "/api/v1/configmaps",
            "/api/v1/namespaces/" + home + "/secrets",
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/others.example.com")) {
      itself.get(more).failure(403);
    }

    removeVerb("clusterrole", home, widgets.plural(), "list");
    removeVerb("role", home, "configmaps", "watch");
    eventually(() -> itself.get(widgets.path()).failure(403));
    eventually(
        () ->
            itself
                .get(cluster.configMaps().path(home), "watch", "1", "timeoutSeconds", "1")
                .failure(403));
    try (Skim skim = service.startUnready()) {
      assertThat(skim.awaitState("widgets", "failed")).contains("cannot list");
      skim.eventually(() -> assertThat(skim.state("maps")).contains("cannot watch"));
      skim.awaitState("secret", "synced");
      skim.management().get("/q/health/ready").expect(503);
      assertThat(skim.log()).contains("cannot list", "cannot watch");
    }
  }

  /** From the role that has the namespace's name. */
  private static void removeVerb(String kind, String namespace, String resource, String verb) {
    ControlPlane cluster = ControlPlane.shared();
    JsonNode role =
        Json.parse(
            cluster.kubectl("get", kind, namespace, "-n", namespace, "-o", "json").run().ok());
    for (JsonNode rule : role.path("rules")) {
      if (rule.at("/resources/0").asText().equals(resource)) {
        ((ObjectNode) rule).withArrayProperty("verbs").removeIf(each -> each.asText().equals(verb));
      }
    }
    cluster.kubectl("replace", "-f", "-").stdin(role.toString()).run().ok();
  }

  private static Skim.Builder configMaps() {
    return Skim.offline().resource("maps", "configmaps");
  }

  private static String refusal(Command.Result result) {
    assertThat(result.status()).as("%s", result).isEqualTo(2);
    assertThat(result.stdout()).isEmpty();
    assertThat(result.stderr()).startsWith("kube-skim: ").hasLineCount(1);
    return result.stderr();
  }
}
