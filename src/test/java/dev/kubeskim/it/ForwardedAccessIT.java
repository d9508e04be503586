package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Authority;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * With forwarding, a caller has its own rights and no more, although kube-skim is an administrator
 * by a client certificate, which the apiserver would prefer to any token.
 */
class ForwardedAccessIT {
  private static final Authority clients = new Authority();

  @AutoClose
  private static final ControlPlane cluster =
      ControlPlane.start("--client-ca-file=" + clients.certificate());

  private static final AccessMatrix matrix = new AccessMatrix(cluster);
  private static final String home = matrix.home;
  private static final String away = matrix.away;
  private static final Crd widgets = matrix.widgets;
  private static final Resource maps = cluster.configMaps();
  private static final Map<String, String> tokens = new HashMap<>(matrix.tokens());

  @AutoClose private static Skim skim;
  private static Path administrator;

  @BeforeAll
  static void start() {
    maps.create(home, "one");
    maps.create(away, "one");
    String[] write = {"create", "update", "patch", "delete", "deletecollection"};
    tokens.put("writer", matrix.tokenFor(home, widgets.rule(write), maps.rule(write)));
    tokens.put("reader of the uncached", matrix.tokenFor(home, maps.rule(AccessMatrix.READ)));
    tokens.put("administrator", cluster.adminToken());
    cluster
        .kubectl(
            "create", "clusterrolebinding", "skim", "--clusterrole=cluster-admin", "--user=skim")
        .run()
        .ok();
    Authority.Issued ours = clients.client("skim", Authority.EC);
    administrator =
        Kubeconfig.write(
            Map.of("server", cluster.url(), "certificate-authority", "" + cluster.authority()),
            Map.of("client-certificate", "" + ours.certificate(), "client-key", "" + ours.key()));
    skim =
        Skim.on(administrator)
            .resource("widgets", widgets)
            .resource("globals", matrix.globals, "label-selector=!gone", "keep=spec.size")
            .resource("namespaces", matrix.namespaces)
            .set("skim.auth.mode", "kubernetes")
            .set("skim.forward", "all")
            .tls()
            .start();
  }

  @Test
  void everyVerdictOnAReadIsTheApiservers() {
    List<String> reads = new ArrayList<>(matrix.reads());
    reads.addAll(
        List.of(
            maps.path(),
            maps.path(home),
            maps.path(away),
            maps.path(home, "one"),
            maps.path(home, "missing"),
            maps.path(home) + "?watch=true&resourceVersion=0&timeoutSeconds=1",
            matrix.globals.path("", "missing"),
            matrix.namespaces.path("", home) + "/status",
            "/api/v1/namespaces/" + home + "/pods/missing/log",
            "/api/v1/secrets",
            "/openapi/v3",
            "/healthz",
            "/debug/pprof/cmdline"));

    assertThat(matrix.compare(skim.api(), tokens, reads))
        .containsExactlyInAnyOrder(200, 401, 403, 404);
  }

  @Test
  void everyVerdictOnAWriteIsTheApiservers() {
    List<Function<Http, Reply>> writes = new ArrayList<>();
    String dry = "?dryRun=All";
    for (Resource type : List.of(widgets, maps)) {
      for (String namespace : List.of(home, away)) {
        String one = type.path(namespace, "one");
        JsonNode whole = cluster.admin().get(one).ok().json();
        Object fresh =
            Map.of(
                "apiVersion",
                type.apiVersion(),
                "kind",
                type.kind(),
                "metadata",
                Map.of("name", "new"));
        writes.add(server -> server.post(type.path(namespace) + dry, fresh));
        writes.add(server -> server.put(one + dry, whole));
        writes.add(server -> server.patch(one + dry, "{}"));
        writes.add(server -> server.delete(one + dry));
        writes.add(server -> server.delete(type.path(namespace) + dry));
      }
    }
    Set<Integer> seen = new HashSet<>();
    SoftAssertions softly = new SoftAssertions();
    tokens.forEach(
        (caller, token) -> {
          for (Function<Http, Reply> write : writes) {
            Reply expected = write.apply(cluster.as(token));
            seen.add(expected.status());
            softly
                .assertThat(AccessMatrix.verdict(write.apply(skim.api().withToken(token))))
                .as("%s: %s", caller, expected)
                .isEqualTo(AccessMatrix.verdict(expected));
          }
        });
    softly.assertAll();
    assertThat(seen).containsExactlyInAnyOrder(200, 201, 401, 403);
  }

  @Test
  void anOddPathIsAllowedWhereTheApiserverAllowsItAndGoesNowhereElse() {
    try (ScriptedUpstream elsewhere = ScriptedUpstream.start()) {
      List<String> targets = new ArrayList<>();
      for (Resource type : List.of(widgets, maps)) {
        String plural = "/" + type.plural();
        for (String namespace :
            List.of(
                "",
                ".",
                "..",
                "%2e%2e",
                home + "/",
                home + "/../" + away,
                home + "/%2E%2E/" + away,
                home + "%2F..%2F" + away,
                home + "/..;/" + away,
                home + "%252F" + away + "/x")) {
          targets.add(type.path("NAMESPACE").replace("NAMESPACE", namespace));
        }
        for (String namespace : List.of(home, away)) {
          String list = type.path(namespace);
          targets.addAll(
              List.of(
                  "/" + list,
                  list + "/",
                  list + "//",
                  list + "//one",
                  list + "%2Fone",
                  list + "/one//status",
                  list + "/one/..",
                  list.replace(plural, "%2f" + type.plural()),
                  "/version/.." + list,
                  elsewhere.url() + list));
        }
      }
      String[] verbs = {"get", "list", "delete", "deletecollection"};
      String narrow = matrix.tokenFor(home, widgets.rule(verbs), maps.rule(verbs));
      Set<Boolean> seen = new HashSet<>();
      SoftAssertions softly = new SoftAssertions();
      for (String token : List.of(narrow, cluster.adminToken())) {
        Http theirs = cluster.as(token);
        Http ours = skim.api().withToken(token);
        for (String method : List.of("GET", "DELETE")) {
          for (String path : targets) {
            String target = method.equals("GET") ? path : path + "?dryRun=All";
            boolean isAllowed = theirs.statusOf(method, target) == 200;
            seen.add(isAllowed);
            softly
                .assertThat(ours.statusOf(method, target))
                .as("%s: %s %s", token.equals(narrow) ? "narrow" : "administrator", method, target)
                .isIn(isAllowed ? List.of(200) : List.of(400, 403, 404, 405));
          }
        }
      }
      softly.assertAll();
      assertThat(seen).hasSize(2);
      assertThat(elsewhere.requests()).isEmpty();
    }
  }

  @Test
  void aCallerIsItselfToTheApiserverAndNeverAnybodyElse() {
    Account account = cluster.account(home);
    Http caller = skim.api().withToken(account.token());

    assertThat(whoami(caller)).isEqualTo(account.username());
    caller.withHeader("Impersonate-User", "skim").get(maps.path()).failure(400);
    skim.api().get(maps.path()).failure(401);
    skim.api().get("/version").failure(401);
    skim.api().withHeader("Authorization", "Basic YTpi").post(maps.path(home), "{}").failure(401);
  }

  @Test
  void onLoopbackOnlyACallerWithNoCredentialsGetsKubeSkimsRights() {
    try (Skim sidecar =
        Skim.on(administrator).resource("widgets", widgets).set("skim.forward", "reads").start()) {
      Account account = cluster.account(home);

      // In turn, so that a connection or a TLS session that was shared would show.
      for (int i = 0; i < 3; i++) {
        assertThat(whoami(sidecar.api())).isEqualTo("skim");
        assertThat(whoami(sidecar.api().withToken(account.token()))).isEqualTo(account.username());
      }
      sidecar.api().withToken("wrong").get(maps.path()).failure(401);
      sidecar.api().withHeader("Authorization", "Bearer").get(maps.path()).failure(403);
      assertThat(sidecar.api().post(maps.path(home), "{}").failure(405))
          .contains("skim.forward=all");
    }
  }

  @Test
  void aRefusalTellsAStrangerNothingOfTheCache() {
    Http stranger = skim.api().withToken(tokens.get("nothing"));
    String held = matrix.globals.path("", "one");

    for (String path : List.of(held, matrix.globals.path("", "missing"))) {
      Reply reply = stranger.get(path);
      assertThat(reply.failure(403)).contains("is forbidden: User");
      assertThat(reply.header("Skim-Source")).isEqualTo("apiserver");
      assertThat(reply.header("Skim-Scope")).isNull();
    }
    assertThat(stranger.patch(held, "{}").failure(403))
        .contains("cannot patch")
        .doesNotContain("skim.");
    assertThat(skim.api().withToken(cluster.adminToken()).patch(held, "{}").failure(405))
        .contains("skim.resources.globals.keep");
  }

  @ParameterizedTest
  @EnumSource
  void theLargestWriteGoesThroughAndOneTooLargeGetsTheApiserversRefusal(
      HttpClient.Version version) {
    Http admin = skim.api().offering(version).withToken(cluster.adminToken());
    String path = widgets.path(cluster.namespace());
    // The apiserver takes 3 MiB of a request, and etcd half of that of an object.
    String body =
        "{\"apiVersion\":\"%s\",\"kind\":\"Widget\",\"metadata\":{\"generateName\":\"a\"},\"spec\":\"%s\"%s}"
            .formatted(widgets.apiVersion(), "x".repeat(1_400_000), " ".repeat(1_700_000));

    Reply stated = admin.send("POST", path, "application/json", body).expect(201);
    Reply streamed = admin.sendStreamed("POST", path, "application/json", body).expect(201);

    assertThat(stated.protocol()).isEqualTo(version);
    assertThat(streamed.json().path("spec").asText()).hasSize(1_400_000);
    assertThat(streamed.headers("Warning")).isEmpty();
    assertThat(admin.get(path).items()).hasSize(2);
    admin.send("POST", path, "application/json", body + " ".repeat(100_000)).failure(413);
    cluster.admin().delete(path).ok();
  }

  /** The apiserver refuses without reading the body, and the client reads only when it has sent. */
  @Test
  void anEarlyRefusalOfALargeWriteReachesItsClient() throws IOException {
    try (Skim sidecar =
        Skim.on(administrator).resource("widgets", widgets).set("skim.forward", "all").start()) {
      String head =
          "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer wrong\r\nContent-Length: %s\r\n\r\n";
      String write = head.formatted(maps.path(home), 8 << 20) + " ".repeat(8 << 20);

      try (Socket client =
          Pipeline.open(sidecar.api(), write + Crowd.get("/version", "Connection: close"))) {
        assertThat(Pipeline.rest(client)).startsWith("HTTP/1.1 401").contains("gitVersion");
      }
    }
  }

  private static String whoami(Http caller) {
    return caller
        .post("/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}")
        .ok()
        .json()
        .at("/status/userInfo/username")
        .asText();
  }
}
