package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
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
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Rule;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With {@code auth.mode=kubernetes}, over TLS, a token reads what the apiserver lets it read. */
class AccessIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String[] READ = {"get", "list", "watch"};
  private static final String home = cluster.namespace();
  private static final String away = cluster.namespace();
  private static final Crd widgets = cluster.crd().install();
  private static final Crd globals = cluster.crd().clusterScoped().install();
  private static final Resource namespaces = cluster.resource("v1", "Namespace", "namespaces");
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets.create(home, "one");
    widgets.create(home, "two");
    widgets.create(away, "one");
    globals.create("", "one");
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("globals", globals)
            .resource("namespaces", namespaces)
            .set("skim.auth.mode", "kubernetes")
            .set("skim.auth.cache-ttl", "1s")
            .set("quarkus.log.level", "TRACE")
            .tls()
            .start();
  }

  @Test
  void everyVerdictIsTheApiservers() {
    Map<String, String> tokens =
        Map.of(
            "namespace reader",
            tokenFor(home, widgets.rule(READ), namespaces.rule("get")),
            "cluster reader",
            tokenFor("", widgets.rule(READ), globals.rule(READ)),
            "get only",
            tokenFor("", widgets.rule("get"), globals.rule("get")),
            "list only",
            tokenFor("", widgets.rule("list"), namespaces.rule("list")),
            "watch only",
            tokenFor("", widgets.rule("watch")),
            "resourceNames",
            tokenFor("", widgets.rule(READ).named("one"), globals.rule(READ).named("one")),
            "member of a group",
            tokenOfGroupMember(),
            "nothing",
            cluster.account(home).token(),
            "bad token",
            "not-a-token");
    Set<Integer> seen = new HashSet<>();
    SoftAssertions softly = new SoftAssertions();
    tokens.forEach(
        (caller, token) -> {
          List<CompletableFuture<Reply>> theirs = sendAll(cluster.as(token));
          // A review that a busy apiserver does not answer in time gives 503, which is no verdict.
          List<CompletableFuture<Reply>> ours =
              Eventually.await()
                  .until(
                      () -> sendAll(skim.api().withToken(token)),
                      replies -> replies.stream().allMatch(reply -> reply.join().status() != 503));
          for (int i = 0; i < ours.size(); i++) {
            Reply expected = theirs.get(i).join();
            seen.add(expected.status());
            softly
                .assertThat(verdict(ours.get(i).join()))
                .as("%s: %s", caller, requests().get(i))
                .isEqualTo(verdict(expected));
          }
        });
    softly.assertAll();
    assertThat(seen).containsExactlyInAnyOrder(200, 401, 403, 404);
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
    Http reader = skim.api().withToken(tokenFor(away, widgets.rule("list")));

    reader.get(widgets.path(), "continue", page).failure(403);
    reader.get(widgets.path(away), "continue", page).failure(400);
  }

  @Test
  void aTokenPiecedTogetherFromAnothersRevealsOnlyTheCallersNamespace() {
    Http reader = skim.api().withToken(tokenFor(home, widgets.rule("list")));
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
        Kubeconfig.write(skim.api().url(), skim.certificate(), tokenFor(home, widgets.rule(READ)));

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
    String allowed = tokenFor(home, widgets.rule(READ));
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

  private static List<String> requests() {
    String watch = "resourceVersion=0&timeoutSeconds=1";
    List<String> requests = new ArrayList<>();
    for (String list :
        List.of(widgets.path(home), widgets.path(away), widgets.path(), globals.path())) {
      for (String selector : List.of("", "metadata.name%3Done", "metadata.name!%3Done")) {
        requests.add(list + "?fieldSelector=" + selector);
        requests.add(list + "?fieldSelector=" + selector + "&watch=true&" + watch);
      }
    }
    requests.addAll(
        List.of(
            widgets.path(home, "one"),
            widgets.path(home, "two"),
            widgets.path(away, "one"),
            widgets.path(home, "missing"),
            widgets.path(home, "two") + "?fieldSelector=metadata.name%3Done",
            widgets.path(home, "one") + "?watch=true&" + watch,
            widgets.path(home) + "?watch=false",
            widgets.path(home) + "?fieldSelector=metadata.name%3D%3Dtwo",
            widgets.path(home) + "?fieldSelector=metadata.name%3Done,metadata.name!%3Dtwo",
            widgets.path(home) + "?fieldSelector=metadata.name%3Dtwo,metadata.name%3Done",
            widgets.path() + "?fieldSelector=metadata.namespace%3D" + home,
            widgets.path(home, "one").replace("/v1/", "/v1/watch/") + "?" + watch,
            widgets.path(home).replace("/v1/", "/v1/watch/") + "?" + watch,
            globals.path("", "one"),
            namespaces.path(),
            namespaces.path("", home),
            namespaces.path("", away),
            "/apis",
            "/apis/" + widgets.apiVersion()));
    return requests;
  }

  private static List<CompletableFuture<Reply>> sendAll(Http server) {
    return requests().stream().map(server::getAsync).toList();
  }

  /** A denial's message names the user, verb, resource, namespace and name that were reviewed. */
  private static String verdict(Reply reply) {
    return reply.status() == 403 ? reply.failure(403) : Integer.toString(reply.status());
  }

  private static String tokenFor(String scope, Rule... rules) {
    Account account = cluster.account(home);
    account.grantIn(scope, rules);
    return account.token();
  }

  /** Of an account that no binding names. */
  private static String tokenOfGroupMember() {
    String team = cluster.namespace();
    cluster
        .kubectl(
            "-n", away, "create", "role", "team", "--verb=list", "--resource=" + widgets.name())
        .run()
        .ok();
    cluster
        .kubectl("-n", away, "create", "rolebinding", "team", "--role=team")
        .args("--group=system:serviceaccounts:" + team)
        .run()
        .ok();
    String token = cluster.account(team).token();
    eventually(() -> cluster.as(token).get(widgets.path(away)).ok());
    return token;
  }

  private static Http admin() {
    return skim.api().withToken(cluster.adminToken());
  }
}
