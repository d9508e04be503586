package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Recipes.block;
import static dev.kubeskim.testbed.Recipes.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Prometheus;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Running;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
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
  private static final String EXPIRING = "Certificates that expire within 14 days";
  private static final String OWNER = "The tenant that owns a hostname";
  private static final String LOOP = "A file that follows the cluster";
  private static final String DASHBOARD = "Rows for a dashboard";
  private static final String COUNTS = "Counts for each team";
  private static final String SEARCH = "A search box and its filters";
  private static final String PAGE = "Page 2 of a sorted table";
  private static final String LABEL = "Everything with one label";
  private static final String TENANT = "All of a tenant's";

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String shop = cluster.namespace("shop");
  private static final Crd certificates = cluster.crd("cert-manager.io", "Certificate").install();
  private static final Crd tenants =
      cluster.crd("platform.example.com", "Tenant").clusterScoped().install();
  private static final Crd releases = cluster.crd("portal.example.com", "Release").install();
  private static final Crd databases = cluster.crd("portal.example.com", "Database").install();
  private static final List<String> BILLING =
      List.of("billing-dev", "billing-prod", "billing-test");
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
    String edge = cluster.namespace("edge");
    Map.of("gateway", 13, "mail", 15)
        .forEach(
            (name, days) -> {
              String notAfter = Instant.now().plus(Duration.ofDays(days)).toString();
              Object ready = Map.of("type", "Ready", "status", "True");
              certificates.create(
                  edge,
                  name,
                  Map.of("status", Map.of("notAfter", notAfter, "conditions", List.of(ready))));
            });
    fillPortal();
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
            Stream.of(
                    CERTIFICATES,
                    EXPIRING,
                    OWNER,
                    LOOP,
                    DASHBOARD,
                    COUNTS,
                    SEARCH,
                    PAGE,
                    LABEL,
                    TENANT,
                    DeploymentIT.OPERATOR)
                .map(name -> block(name, "sh"))
                .toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {CERTIFICATES, EXPIRING, OWNER, SEARCH, PAGE, LABEL})
  void printsWhatThePageShows(String recipe) {
    assertThat(shell(recipe, skim).run().ok()).isEqualTo(block(recipe, "text"));
  }

  @ParameterizedTest
  @ValueSource(strings = {DASHBOARD, COUNTS})
  void getsTheRowsThatThePageShows(String recipe) {
    assertThat(Json.parse(shell(recipe, skim).run().ok()))
        .isEqualTo(Json.parse(block(recipe, "json")));
  }

  @Test
  void aTenantGetsAllOfItsOwn() {
    Account account = cluster.account(BILLING.get(0));
    BILLING.forEach(each -> account.grantIn(each, releases.rule("list"), databases.rule("list")));
    try (Skim guarded = configured(Skim.on(cluster)).set("skim.auth.mode", "kubernetes").start()) {
      assertThat(shell(TENANT, guarded).env("TOKEN", account.token()).run().ok())
          .isEqualTo(block(TENANT, "text"));
    }
  }

  @Test
  void prometheusScrapesTheCertificatesAndItsAlertFires() {
    List<String> files = blocks("yaml");
    String config = files.get(0).replace("127.0.0.1:8080", "127.0.0.1:" + skim.api().port());
    try (Prometheus prometheus = Prometheus.alerting(config, files.get(1))) {
      eventually(
          () ->
              assertThat(prometheus.firing())
                  .filteredOn(labels -> labels.path("namespace").asText().equals("edge"))
                  .map(
                      labels ->
                          labels.path("alertname").asText() + " " + labels.path("name").asText())
                  .containsExactly("CertificateExpiresSoon gateway"));
    }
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

  private static void fillPortal() {
    BILLING.forEach(cluster::namespace);
    cluster.namespace("search");
    portal(releases, "billing-prod/payments", 6, "Healthy");
    portal(releases, "billing-dev/payouts", 2, "Degraded");
    portal(releases, "billing-test/invoices", 3, "Healthy");
    portal(releases, "search/crawler", 0, "Paused");
    portal(releases, "search/indexer", 4, null);
    portal(databases, "billing-prod/ledger", 1, "Healthy");
    portal(databases, "search/pages", 1, "Healthy");
  }

  /** A namespace's name begins with that of its team. */
  private static void portal(Crd kind, String key, int replicas, String phase) {
    String[] parts = key.split("/", 2);
    kind.create(
        parts[0],
        parts[1],
        Map.of(
            "metadata", Map.of("labels", Map.of("team", parts[0].split("-", 2)[0])),
            "spec", Map.of("replicas", replicas),
            "status", phase == null ? Map.of() : Map.of("phase", phase)));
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
