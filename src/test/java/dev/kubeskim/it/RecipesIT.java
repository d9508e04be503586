package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Recipes.block;
import static dev.kubeskim.testbed.Recipes.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Running;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the settings and shell blocks of docs/recipes.md, and expects the output that it shows. */
class RecipesIT {
  private static final String CERTIFICATES = "Certificates that need attention";
  private static final String OWNER = "The tenant that owns a hostname";
  private static final String LOOP = "A file that follows the cluster";
  private static final String DASHBOARD = "Rows for a dashboard";

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String shop = cluster.namespace("shop");
  private static final Crd certificates = cluster.crd("cert-manager.io", "Certificate").install();
  private static final Crd tenants =
      cluster.crd("platform.example.com", "Tenant").clusterScoped().install();
  private static final Resource deployments =
      cluster.resource("apps/v1", "Deployment", "deployments");
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    certificate("checkout", "2030-06-11T08:00:00Z", "False", "SecretMismatch");
    certificate("search", "2030-05-02T08:00:00Z", "False", "Expired");
    certificate("ready", "2030-05-01T08:00:00Z", "True", "Ready");
    certificate("later", "2030-07-01T00:00:00Z", "False", "SecretMismatch");
    certificates.create(shop, "never-issued");
    tenant("blue", "10.0.0.1:8080");
    tenant("green", "10.0.0.2:8080");
    deployment("checkout", "checkout:1.9", 3);
    deployment("search", "search:2.4", 12);
    cluster
        .admin()
        .patch(
            deployments.path(shop, "search") + "/status",
            "{'status': {'replicas': 12, 'readyReplicas': 11}}")
        .ok();
    skim = configured(Skim.on(cluster)).start();
  }

  @Test
  void everyShellBlockIsOneOfThoseTested() {
    assertThat(blocks("sh"))
        .isEqualTo(
            Stream.of(CERTIFICATES, OWNER, LOOP, DASHBOARD, DeploymentIT.OPERATOR)
                .map(name -> block(name, "sh"))
                .toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {CERTIFICATES, OWNER})
  void printsWhatThePageShows(String recipe) {
    assertThat(shell(recipe, skim).run().ok()).isEqualTo(block(recipe, "text"));
  }

  @Test
  void theDashboardGetsTheRowsThatThePageShows() {
    assertThat(Json.parse(shell(DASHBOARD, skim).run().ok()))
        .isEqualTo(Json.parse(block(DASHBOARD, "json")));
  }

  @Test
  void notSyncedIsNotTakenForAnUnknownHostname() {
    try (Relay relay = Relay.to(cluster)) {
      relay.refuse();
      try (Skim unsynced = configured(Skim.on(relay.kubeconfig())).startUnready()) {
        assertThat(shell(OWNER, unsynced).run().ok())
            .isEqualTo("not synced: ask again\n".repeat(3));
      }
    }
  }

  @Test
  void theLoopSleepsThroughAThousandStatusUpdatesAndWakesForAChange() {
    Path folder = Scratch.folder("loop");
    Path file = folder.resolve("backends.tsv");
    try (Running loop = shell(LOOP, skim).in(folder).start()) {
      awaitAsleep();
      assertThat(file).hasContent(block(LOOP, "text"));
      double answers = skim.metrics().sum("skim_requests_total", "verb", "list");

      String version = "";
      for (int update = 0; update < 1000; update++) {
        version = Json.version(tenants.patch("", "blue", Map.of("status", Map.of("seen", update))));
      }
      skim.api().getCaughtUp(tenants.path("", "blue"), "resourceVersion", version).ok();
      assertThat(skim.metrics().sum("skim_requests_total", "verb", "list")).isEqualTo(answers);

      tenants.patch("", "green", "{'spec': {'backend': '10.0.0.3:8080'}}");
      eventually(() -> assertThat(file).hasContent(block(LOOP, "text").replace(".2:", ".3:")));
      awaitAsleep();
      assertThat(loop.stdout()).isEqualTo("backends.tsv changed\n".repeat(2));
      assertThat(loop.stderr()).isEmpty();
    }
  }

  private static void awaitAsleep() {
    skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isOne());
  }

  private static Skim.Builder configured(Skim.Builder builder) {
    blocks("properties").stream()
        .flatMap(String::lines)
        .map(line -> line.split("=", 2))
        .forEach(setting -> builder.set(setting[0], setting[1]));
    return builder;
  }

  private static Command shell(String recipe, Skim server) {
    return Command.of("sh", "-eu", "-c", block(recipe, "sh"))
        .isolated()
        .in(Scratch.folder("recipe"))
        .env("SKIM", server.api().url());
  }

  private static void certificate(String name, String notAfter, String ready, String reason) {
    certificates.create(
        shop,
        name,
        """
        {'status': {'notAfter': '%s', 'conditions': [
          {'type': 'Issuing', 'status': 'True', 'reason': 'Renewing'},
          {'type': 'Ready', 'status': '%s', 'reason': '%s'}]}}
        """
            .formatted(notAfter, ready, reason));
  }

  private static void tenant(String name, String backend) {
    List<String> hostnames = List.of("shared.example", "www." + name + ".example");
    tenants.create("", name, Map.of("spec", Map.of("backend", backend, "hostnames", hostnames)));
  }

  private static void deployment(String name, String image, int replicas) {
    deployments.create(
        shop,
        name,
        """
        {'spec': {'replicas': %d, 'selector': {'matchLabels': {'app': '%s'}}, 'template': {
          'metadata': {'labels': {'app': '%s'}},
          'spec': {'containers': [{'name': 'proxy', 'image': 'proxy:1'}, {'name': 'app', 'image': '%s'}]}}}}
        """
            .formatted(replicas, name, name, image));
  }
}
