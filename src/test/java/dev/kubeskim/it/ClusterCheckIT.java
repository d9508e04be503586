package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** {@code check --cluster} against real discovery, RBAC and schemas. SurveyTest has its rules. */
class ClusterCheckIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String east = cluster.namespace();
  private static final String west = cluster.namespace();
  private static final Crd apps =
      cluster
          .crd()
          .schema(
              """
              {'type': 'object', 'properties': {'status': {'type': 'object', 'properties': {
                'health': {'type': 'object', 'properties': {'status': {'type': 'string'}}}}}}}
              """)
          .install();

  @BeforeAll
  static void createObjects() {
    String healthy =
        "{'metadata': {'labels': {'on': 'yes'}}, 'status': {'health': {'status': 'ok'}}}";
    apps.create(east, "one", healthy);
    apps.create(east, "unlabelled");
    apps.create(west, "two", healthy);
  }

  @Test
  void itNamesEveryMistakeInOneRunAndExitsWith2() {
    Account account = cluster.account(east);
    account.grant(apps.rule("list"));
    account.grantIn(east, cluster.configMaps().rule("list", "watch"));

    Command.Result result =
        Skim.on(cluster)
            .resource("apps", apps, "keep=status.helth.status")
            .resource("maps", "configmaps", "namespaces=" + east + "," + west)
            .resource("typo", "nothings.example.com")
            .run("check", "--cluster", "--service-account", east + ":" + account.name());

    assertThat(result.status()).as("%s", result).isEqualTo(2);
    assertThat(result.stderr())
        .hasLineCount(4)
        .contains("status has no field helth; it has health")
        .contains("may not watch " + apps.name(), "may not list or watch configmaps in " + west)
        .contains("does not serve nothings.example.com");
    assertThat(result.stdout()).containsPattern("\napps +3 ").contains("gives no memory limit");
  }

  @Test
  void thePrintedRolePassesTheCheckAndTheFiguresAreThoseOfTheSelectedObjects() {
    Account account = cluster.account(east);
    Skim.Builder service =
        Skim.on(account.kubeconfig())
            .resource(
                "all",
                "*." + apps.group(),
                "keep=status.health.status",
                "label-selector=on=yes",
                "namespace-selector=kubernetes.io/metadata.name=" + east);
    Command.Result before = service.run("check", "--cluster", "-o", "limit");
    assertThat(before.status()).isEqualTo(2);
    assertThat(before.stdout()).isEmpty();
    assertThat(before.stderr()).contains("may not list or watch namespaces");

    String role =
        service.run("rbac", "--name", east, "--service-account", east + ":" + account.name()).ok();
    cluster.kubectl("apply", "-f", "-").stdin(role).run().ok();
    eventually(() -> cluster.as(account.token()).get(apps.path()).ok());
    Command.Result after = service.run("check", "--cluster", "-o", "json");

    assertThat(after.stderr()).isEmpty();
    JsonNode measured = Json.parse(after.ok()).at("/resources/0");
    assertThat(measured.path("resource").asText()).isEqualTo(apps.name());
    assertThat(measured.path("objects").asInt()).isOne();
    assertThat(measured.path("fields").findValuesAsText("path")).contains("status.health");
    try (Skim skim = service.start()) {
      JsonNode served = skim.management().get("/q/status.json").ok().json().at("/resources/0");
      assertThat(served.path("heldBytes")).isEqualTo(measured.path("heldBytes"));
      assertThat(served.path("selectedNamespaceCount").asInt()).isOne();
    }
  }

  @Test
  void itWaitsOutA429AndExitsWith1IfTheAnswerBreaksOff() {
    try (ScriptedUpstream upstream = ScriptedUpstream.start()) {
      upstream.onList(
          Script.status(429, "TooManyRequests"),
          Script.page(1, "more", ScriptedUpstream.widget("a", 1)),
          Script.body("{\"items\": ["));

      Command.Result result = Skim.on(upstream).run("check", "--cluster");

      assertThat(upstream.lists()).hasSize(3);
      assertThat(result.status()).as("%s", result).isOne();
      assertThat(result.stdout()).isEmpty();
      assertThat(result.stderr()).contains("cannot go on", "cut short").doesNotContain("\tat ");
    }
  }
}
