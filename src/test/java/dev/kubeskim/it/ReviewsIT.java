package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** What access reviews cost the apiserver, and what happens when they cannot be made. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Order(15)
class ReviewsIT {
  private static final String AUDIENCE = "kube-skim";

  /** A private one, so that its metrics count our reviews alone. */
  @AutoClose private static final ControlPlane cluster = ControlPlane.start();

  private static final String namespace = cluster.namespace();
  private static final Resource configMaps = cluster.configMaps();
  private static final String path = configMaps.path(namespace);
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    skim =
        authenticating(cluster.kubeconfig())
            .set("skim.auth.audiences", AUDIENCE + ", reports")
            .set("skim.auth.cache-ttl", "10m")
            .start();
  }

  @Test
  @Order(1)
  void concurrentIdenticalReviewsAreMadeOnce() {
    Http reader = skim.api().withToken(reader().token(AUDIENCE));
    Http stranger = skim.api().withToken(cluster.account(namespace).token(AUDIENCE));
    Http impostor = skim.api().withToken("not-a-token");
    double accessReviews = reviews("subjectaccessreviews");

    assertThat(statusesOf(40, i -> reader)).containsOnly(200);
    assertThat(statusesOf(40, i -> stranger)).containsOnly(403);
    assertThat(statusesOf(40, i -> impostor)).containsOnly(401);

    eventually(() -> assertThat(reviews("tokenreviews")).isEqualTo(3));
    eventually(() -> assertThat(reviews("subjectaccessreviews")).isEqualTo(accessReviews + 2));
  }

  @Test
  @Order(2)
  void onlyTokensForAConfiguredAudienceAreAccepted() {
    Account account = reader();

    skim.api().withToken(account.token("reports")).get(path).ok();
    skim.api().withToken(account.token("billing", AUDIENCE)).get(path).ok();
    skim.api().withToken(account.token("billing")).get(path).failure(401);
    skim.api().withToken(account.token()).get(path).failure(401);
    skim.api().withToken(cluster.adminToken()).get(path).failure(401);
  }

  @Test
  @Order(3)
  void aBurstOfBadTokensNeitherFloodsTheApiserverNorLocksOutKnownCallers() {
    Account account = reader();
    Http known = skim.api().withToken(account.token(AUDIENCE));
    known.get(path).ok();
    double before = reviews("tokenreviews");
    long began = System.nanoTime();

    List<Integer> statuses = new ArrayList<>();
    for (int round = 0; round < 3; round++) {
      statuses.addAll(statusesOf(200, i -> skim.api().withToken(Scratch.name("bad-token"))));
      known.get(path).ok();
      // This needs a new review, which a busy apiserver may not answer in time.
      String missing = configMaps.path(namespace, "missing-" + round);
      Eventually.await()
          .until(() -> known.get(missing), reply -> reply.status() != 503)
          .failure(404);
    }

    double seconds = (System.nanoTime() - began) / 1e9;
    assertThat(statuses).contains(401, 429).isSubsetOf(401, 429, 503);
    assertThat(reviews("tokenreviews") - before).isLessThanOrEqualTo(100 + 10 * seconds + 1);
    assertThat(skim.metric("skim_auth_decisions_total", "decision", "throttled"))
        .isEqualTo(Collections.frequency(statuses, 429));
    Http newcomer = skim.api().withToken(account.token(AUDIENCE));
    skim.eventually(() -> newcomer.get(path).ok());
  }

  @Test
  @Order(4)
  void inAnOutageKnownCallersReadUntilTheGraceEnds() {
    Duration grace = Duration.ofSeconds(4);
    Account account = reader();
    try (Relay relay = Relay.to(cluster);
        Skim cutOff =
            authenticating(relay.kubeconfig())
                .set("skim.auth.cache-ttl", "1s")
                .set("skim.auth.outage-grace", grace.toSeconds() + "s")
                .start()) {
      Http known = cutOff.api().withToken(account.token());
      Http newcomer = cutOff.api().withToken(account.token());
      long beforeGrant = System.nanoTime();
      try (Watch watch = known.watch(path)) {
        known.get(path).ok();
        relay.refuse();

        assertThat(newcomer.get(path).failure(503)).contains("TokenReview");
        known.get(configMaps.path(namespace, "never-asked-for")).failure(503);
        cutOff.eventually(() -> known.get(path).failure(503));
        assertThat(Duration.ofNanos(System.nanoTime() - beforeGrant)).isGreaterThan(grace);
        watch.await("ERROR 503");
      }

      relay.thaw();
      cutOff.eventually(() -> known.get(path).ok());
      cutOff.eventually(() -> newcomer.get(path).ok());
    }
  }

  private static Skim.Builder authenticating(Path kubeconfig) {
    return Skim.on(kubeconfig)
        .resource("configmaps", configMaps)
        .set("skim.auth.mode", "kubernetes");
  }

  private static Account reader() {
    Account account = cluster.account(namespace);
    account.grantIn(namespace, configMaps.rule("get", "list", "watch"));
    return account;
  }

  /** Sends that many lists at once. */
  private static List<Integer> statusesOf(int count, IntFunction<Http> caller) {
    List<CompletableFuture<Reply>> replies =
        IntStream.range(0, count).mapToObj(i -> caller.apply(i).getAsync(path)).toList();
    return replies.stream().map(reply -> reply.join().status()).toList();
  }

  private static double reviews(String resource) {
    return cluster.metrics().sum("apiserver_request_total", "resource", resource);
  }
}
