package dev.kubeskim.it;

import static dev.kubeskim.it.AccessMatrix.READ;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With {@code auth.mode=kubernetes}, over TLS, a token reads what the apiserver lets it read. */
class AccessIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final AccessMatrix matrix = new AccessMatrix(cluster);
  private static final String home = matrix.home;
  private static final String away = matrix.away;
  private static final Crd widgets = matrix.widgets;
  private static final Crd globals = matrix.globals;

  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("globals", globals)
            .resource("namespaces", matrix.namespaces)
            .set("skim.auth.mode", "kubernetes")
            .set("skim.auth.cache-ttl", "1s")
            .set("quarkus.log.level", "TRACE")
            .tls()
            .start();
  }

  @Test
  void everyVerdictIsTheApiservers() {
    assertThat(matrix.compare(skim.api(), matrix.tokens(), matrix.reads()))
        .containsExactlyInAnyOrder(200, 401, 403, 404);
  }

  /** Each token is new, so the request has long ended when its review does. */
  @ParameterizedTest
  @EnumSource
  void aDocumentIsServedAfterAReview(HttpClient.Version version) {
    Http client = skim.api().offering(version);
    for (String path : List.of("/api", "/apis", "/version", "/openapi.yaml")) {
      Http caller = client.withToken(cluster.account(home).token());

      Reply reply = Eventually.await().until(() -> caller.get(path), got -> got.status() != 503);

      assertThat(reply.ok().protocol()).isEqualTo(version);
      client.get(path).failure(401);
    }
  }

  @Test
  void aRequestWithoutATokenGets401() {
    for (String path : List.of(widgets.path(), "/apis", "/openapi.yaml", "/no/such/path")) {
      Reply reply = skim.api().get(path);
      reply.failure(401);
      assertThat(reply.header("WWW-Authenticate")).isEqualTo("Bearer");
    }
  }

  @Test
  void aRefusalSaysNothingOfWhatIsCached() {
    Http stranger = skim.api().withToken(cluster.account(home).token());
    String etag = admin().get(widgets.path()).ok().header("ETag");

    for (Reply reply :
        List.of(
            stranger.withHeader("If-None-Match", etag).get(widgets.path()),
            stranger.get(widgets.path(home, "missing")),
            stranger.get(widgets.path(), "fields", "metadata.managedFields"),
            stranger.get("/api/v1/secrets"))) {
      assertThat(reply.failure(403)).contains("is forbidden: User").doesNotContain("skim.");
      assertThat(Stream.of("ETag", "Skim-Trimmed", "Skim-Staleness").map(reply::header))
          .containsOnlyNulls();
    }
    assertThat(skim.metric("skim_auth_decisions_total", "decision", "denied")).isPositive();
  }

  @Test
  void aContinueTokenDoesNotCarryItsOwnersRights() {
    String page =
        admin().get(widgets.path(), "limit", "1").json().at("/metadata/continue").asText();
    Http reader = skim.api().withToken(matrix.tokenFor(away, widgets.rule("list")));

    reader.get(widgets.path(), "continue", page).failure(403);
    reader.get(widgets.path(away), "continue", page).failure(400);
  }

  @Test
  void aTokenPiecedTogetherFromAnothersRevealsOnlyTheCallersNamespace() {
    Http reader = skim.api().withToken(matrix.tokenFor(home, widgets.rule("list")));
    String own = firstToken(reader, widgets.path(home));
    String admins = firstToken(admin(), widgets.path());
    List<String> allowed = reader.get(widgets.path(home)).keys();
    // A token is a checksum, the hash of its query, the versions and the shape, and the last key.
    String beforeKey = own.substring(0, own.lastIndexOf(home));
    Function<String, Reply> page =
        text ->
            reader.get(
                widgets.path(home),
                "limit",
                "1",
                "continue",
                Base64.getUrlEncoder().encodeToString(text.getBytes(UTF_8)));

    page.apply(admins.substring(0, 16) + own.substring(16)).failure(410);
    Reply fromTheStart = page.apply(beforeKey + "/a");
    assertThat(fromTheStart.keys()).isEqualTo(allowed.subList(0, 1));
    assertThat(fromTheStart.json().at("/metadata/remainingItemCount").asInt())
        .isEqualTo(allowed.size() - 1);
    assertThat(page.apply(beforeKey + away + "/a").keys()).isSubsetOf(allowed);
  }

  private static String firstToken(Http caller, String path) {
    String token = caller.get(path, "limit", "1").ok().json().at("/metadata/continue").asText();
    return new String(Base64.getUrlDecoder().decode(token), UTF_8);
  }

  @Test
  void aRevokedRightEndsOpenWatchesAndHeldRequests() {
    Account account = cluster.account(home);
    Account.Grant grant = account.grantIn(home, widgets.rule(READ));
    Http reader = skim.api().withToken(account.token());
    String path = widgets.path(home);
    try (Watch http = reader.watch(path);
        Watch socket = reader.watchWebSocket(path);
        Watch bystander = admin().watch(path)) {
      CompletableFuture<Reply> held =
          reader
              .withHeader("If-None-Match", reader.get(path).ok().header("ETag"))
              .getAsync(path, "waitSeconds", "80");
      skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isOne());

      grant.revoke();

      held.join().failure(403);
      for (Watch watch : List.of(http, socket)) {
        watch.await("ERROR 403");
        assertThat(watch.awaitEnd()).isEqualTo(Watch.End.CLEAN);
      }
      assertThat(bystander.isOpen()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"Impersonate-User", "impersonate-group", "Impersonate-Uid", "Impersonate-Extra-A"})
  void impersonationIsRefusedRatherThanIgnored(String header) {
    assertThat(admin().withHeader(header, "nobody").get(widgets.path()).failure(400))
        .contains("Impersonate-");
  }

  @Test
  void kubectlSendsItsTokenOverTls() {
    Path kubeconfig =
        Kubeconfig.write(
            skim.api().url(), skim.certificate(), matrix.tokenFor(home, widgets.rule(READ)));

    assertThat(Command.kubectl(kubeconfig, "get", widgets.name(), "-n", home).run().ok())
        .contains("one", "two");
    assertThat(Command.kubectl(kubeconfig, "get", widgets.name(), "-n", away).run().stderr())
        .contains("Error from server (Forbidden)");
  }

  /** It has a process of its own, since a reload may drop a connection that is being made. */
  @Test
  void aRotatedCertificateIsServedWithoutEndingWatches() {
    Skim.Builder settings =
        Skim.on(cluster)
            .resource("globals", globals)
            .tls()
            .set("quarkus.tls.api.reload-period", "1s");
    try (Skim reloading = settings.start();
        Watch watch =
            Eventually.await()
                .ignoreExceptions()
                .until(() -> reloading.api().watch(globals.path()), Objects::nonNull)) {
      reloading.rotateCertificate();

      reloading.eventually(() -> reloading.api().get(globals.path()).ok());
      globals.patch("", "one", "{'spec': {'rotated': true}}");
      watch.await("MODIFIED one");
    }
  }

  @Test
  void noTokenIsLoggedEvenAtTraceLevel() {
    String allowed = matrix.tokenFor(home, widgets.rule(READ));
    String denied = cluster.account(home).token();
    String bad = "a-mistyped-secret-0123456789";
    skim.api().withToken(allowed).get(widgets.path(home)).ok();
    skim.api().withToken(denied).get(widgets.path(home)).failure(403);
    skim.api().withToken(bad).get(widgets.path(home)).failure(401);
    skim.api().withToken(allowed).get(widgets.path(home), "limit", "x").failure(400);
    try (Watch watch = skim.api().withToken(allowed).watchWebSocket(widgets.path(home))) {
      watch.awaitChanges(1);
    }

    String log = skim.log();
    assertThat(log).contains(" DEBUG ");
    // "eyJ" begins every JWT, those of the other tests too.
    assertThat(log + skim.metrics().text() + skim.management().get("/q/status.json").text())
        .doesNotContain("eyJ", bad, cluster.adminToken());
  }

  private static Http admin() {
    return skim.api().withToken(cluster.adminToken());
  }
}
