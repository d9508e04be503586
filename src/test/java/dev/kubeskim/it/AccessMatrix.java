package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Rule;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.SoftAssertions;

/**
 * Callers with each kind of right, and the reads on which a server must agree with the apiserver.
 */
final class AccessMatrix {
  static final String[] READ = {"get", "list", "watch"};

  final String home;
  final String away;
  final Crd widgets;
  final Crd globals;
  final Resource namespaces;
  private final ControlPlane cluster;

  AccessMatrix(ControlPlane cluster) {
    this.cluster = cluster;
    home = cluster.namespace();
    away = cluster.namespace();
    widgets = cluster.crd().install();
    globals = cluster.crd().clusterScoped().install();
    namespaces = cluster.resource("v1", "Namespace", "namespaces");
    widgets.create(home, "one");
    widgets.create(home, "two");
    widgets.create(away, "one");
    globals.create("", "one");
  }

  /** New tokens, by what they may do. */
  Map<String, String> tokens() {
    return Map.of(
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
  }

  /** Asserts the apiserver's verdict on each read by each caller, and gives the statuses seen. */
  Set<Integer> compare(Http server, Map<String, String> tokens, List<String> reads) {
    Set<Integer> seen = new HashSet<>();
    SoftAssertions softly = new SoftAssertions();
    tokens.forEach(
        (caller, token) -> {
          List<CompletableFuture<Reply>> theirs = sendAll(cluster.as(token), reads);
          // A review that a busy apiserver does not answer in time gives 503, which is no verdict.
          List<CompletableFuture<Reply>> ours =
              Eventually.await()
                  .until(
                      () -> sendAll(server.withToken(token), reads),
                      replies -> replies.stream().allMatch(reply -> reply.join().status() != 503));
          for (int i = 0; i < ours.size(); i++) {
            Reply expected = theirs.get(i).join();
            seen.add(expected.status());
            softly
                .assertThat(verdict(ours.get(i).join()))
                .as("%s: %s", caller, reads.get(i))
                .isEqualTo(verdict(expected));
          }
        });
    softly.assertAll();
    return seen;
  }

  List<String> reads() {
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

  private static List<CompletableFuture<Reply>> sendAll(Http server, List<String> reads) {
    return reads.stream().map(server::getAsync).toList();
  }

  /** A denial's message names the user, verb, resource, namespace and name that were reviewed. */
  static String verdict(Reply reply) {
    return reply.status() == 403 ? reply.failure(403) : Integer.toString(reply.status());
  }

  String tokenFor(String scope, Rule... rules) {
    Account account = cluster.account(home);
    account.grantIn(scope, rules);
    return account.token();
  }

  /** Of an account that no binding names. */
  private String tokenOfGroupMember() {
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
}
