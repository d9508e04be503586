package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.testbed.Authority;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Exchange;
import dev.kubeskim.testbed.Frames;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Script;
import dev.kubeskim.testbed.ScriptedReviews;
import dev.kubeskim.testbed.ScriptedUpstream;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Forwarding with an apiserver, a network or a client that misbehaves. */
class ForwardingFaultsIT {
  private static final String MAPS = "/api/v1/namespaces/a/configmaps";
  private static final String WATCH = MAPS + "?watch=true";
  private static final Authority.Issued certificate = Authority.selfSigned(2);

  /** For what the heap gains meanwhile for other reasons, such as classes that are first used. */
  private static final int NOISE_BYTES = 400_000;

  @AutoClose private static final ScriptedUpstream apiserver = ScriptedUpstream.start(certificate);
  @AutoClose private static final Relay network = Relay.to(apiserver.port());
  @AutoClose private static Skim skim;

  /** The scripted watches that the apiserver still serves. */
  private final AtomicInteger watches = new AtomicInteger();

  @BeforeAll
  static void start() {
    apiserver.onList(Script.list(1, ScriptedUpstream.widget("one", 1)));
    skim = settings(apiserver).start();
  }

  private static Skim.Builder settings(ScriptedUpstream upstream) {
    String url =
        "https://127.0.0.1:" + (upstream.equals(apiserver) ? network.port() : upstream.port());
    return Skim.on(Kubeconfig.write(url, certificate.certificate(), "ours"))
        .resource("widgets", ScriptedUpstream.RESOURCE)
        .set("skim.forward", "all")
        .set("skim.heartbeat", "1h")
        .javaOpts("-Xmx40m -XX:MarkSweepDeadRatio=0");
  }

  @AfterEach
  void nothingIsLeftOpenOrLogged() {
    network.thaw();
    skim.eventually(
        () -> {
          assertThat(skim.metric("skim_forward_streams")).isZero();
          assertThat(skim.metric("skim_buffered_bytes")).isZero();
          assertThat(skim.metric("skim_client_memory_bytes")).isBetween(0.0, idleBytes());
          assertThat(watches).hasValue(0);
        });
    assertThat(skim.log()).doesNotContain(" ERROR ");
  }

  /** For the connections that the tests' clients keep, and the scrape. */
  private static double idleBytes() {
    return 8_000 + 6_000 * skim.metric("skim_connections");
  }

  @Test
  void onlyListedHeadersPassAndARedirectIsNotFollowed() {
    apiserver.onForwarded(
        Script.status(307, "Moved")
            .withHeader("Location", "/api/v1/secrets")
            .withHeader("Set-Cookie", "a=b"));

    Reply reply =
        skim.api()
            .withHeader("Cookie", "c=d")
            .withHeader("X-Remote-User", "root")
            .withHeader("X-Forwarded-For", "192.0.2.1")
            .withHeader("Audit-ID", "7")
            .get(MAPS + "/headers");

    assertThat(reply.expect(307).header("Location")).isEqualTo("/api/v1/secrets");
    assertThat(reply.header("Set-Cookie")).isNull();
    assertThat(reply.header("Skim-Source")).isEqualTo("apiserver");
    Exchange sent = received(MAPS + "/headers").get(0);
    assertThat(sent.headers().keySet())
        .containsExactlyInAnyOrder(
            "Host", "Authorization", "User-agent", "Audit-id", "X-forwarded-for");
    assertThat(sent.header("Authorization")).isEqualTo("Bearer ours");
    assertThat(sent.header("X-Forwarded-For")).isEqualTo("127.0.0.1");
    assertThat(received("/api/v1/secrets")).isEmpty();
  }

  @Test
  void pagesInBrowsersTunnelsAndOwnParametersGetNoFurther() {
    String path = MAPS + "/refused";
    apiserver.onForwarded(Script.body("{}"));

    skim.api().withHeader("Origin", "https://example.com").post(path, "{}").failure(403);
    skim.api().withHeader("Origin", "null").get(path).failure(403);
    skim.api().withHeader("Sec-Fetch-Site", "cross-site").get(path).failure(403);
    skim.api().withHeader("Host", "example.com").get(path).failure(403);
    skim.api().post(path + "/exec", "{}").failure(403);
    skim.api().get(path, "fields", "data").failure(400);
    assertThat(skim.api().withHeader("Upgrade", "SPDY/3.1").statusOf("GET", path)).isEqualTo(400);

    assertThat(apiserver.requests()).noneMatch(request -> request.path().startsWith(path));
    skim.api().withHeader("Origin", skim.api().url()).get(path).ok();
  }

  @Test
  void aCallersTokenIsNotSentInTheClear() {
    try (ScriptedUpstream plain = ScriptedUpstream.start();
        Skim behindAProxy = Skim.on(plain).set("skim.forward", "reads").start()) {
      assertThat(behindAProxy.api().withToken("theirs").get(MAPS).failure(403)).contains("TLS");
      assertThat(plain.requests()).noneMatch(request -> request.path().equals(MAPS));
    }
  }

  @Test
  void aWriteIsSentOnceWhateverBecomesOfIt() {
    String path = MAPS + "/once";
    apiserver.onForwarded(Script.drop());
    Reply lost = skim.api().put(path, "{}");
    apiserver.onForwarded(Script.status(401, "Unauthorized"));
    skim.api().put(path, "{}").failure(401);
    apiserver.onForwarded(Script.status(429, "TooManyRequests").withHeader("Retry-After", "7"));
    Reply throttled = skim.api().put(path, "{}");

    assertThat(lost.failure(503)).contains("may have made the write");
    assertThat(lost.header("Retry-After")).as("client-go would send it again").isNull();
    assertThat(throttled.expect(429).header("Retry-After")).isEqualTo("7");
    assertThat(received(path)).hasSize(3);
  }

  @Test
  void anAnswerThatBreaksOffDoesNotLookWhole() {
    apiserver.onForwarded(Script.body("{\"items\":[").then(Script.drop()));

    assertThatThrownBy(() -> skim.api().get(MAPS)).isInstanceOf(UncheckedIOException.class);
    assertThat(skim.api().post(ScriptedUpstream.path("one"), "{}").failure(503))
        .contains("may have made the write");
  }

  @Test
  void inAnOutageCachedReadsAndDiscoveryGoOnAndTheRestGets503() {
    double unanswered = skim.metric("skim_forward_unanswered_total");
    network.refuse();
    skim.awaitState("widgets", "stale");

    assertThat(skim.api().get(ScriptedUpstream.PATH).names()).containsExactly("one");
    for (String path : List.of("/version", "/apis", "/apis/" + ScriptedUpstream.API_VERSION)) {
      assertThat(skim.api().get(path).ok().header("Warning")).contains("only what it caches");
    }
    assertThat(Command.kubectl(Kubeconfig.write(skim.api().url()), "get", "widgets").run().ok())
        .contains("one");
    for (String path : List.of(MAPS, WATCH, "/api/v1", "/apis/apps/v1", "/openapi/v3")) {
      assertThat(skim.api().get(path).failure(503)).contains("no answer from the apiserver");
    }
    assertThat(skim.api().post(MAPS, "{}").failure(503)).doesNotContain("may have made");
    assertThat(skim.metric("skim_forward_unanswered_total")).isGreaterThanOrEqualTo(unanswered + 9);

    network.thaw();
    network.blackhole();
    assertThat(skim.api().get("/apis").ok().header("Warning")).contains("no answer in time");
    network.thaw();
    skim.awaitState("widgets", "synced");
    assertThat(skim.api().get("/apis").ok().header("Skim-Source")).isEqualTo("apiserver");
  }

  @Test
  void oneFailureIsNoOutageAndGivesNoPartialDiscovery() {
    try (ScriptedUpstream own = ScriptedUpstream.start(certificate);
        Skim synced = settings(own).start()) {
      own.onOther(Script.status(502, "BadGateway"), Script.drop());

      synced.api().get("/apis").failure(502);
      synced.api().get("/apis").failure(503);
    }
  }

  @Test
  void aWatchThatFallsBackToTheCacheIsStillReviewed() {
    try (ScriptedUpstream own = ScriptedUpstream.start(certificate);
        Relay link = Relay.to(own.port())) {
      own.onReview(ScriptedReviews.ALLOW);
      try (Skim shared =
          Skim.on(Kubeconfig.write(link.url(), certificate.certificate(), "ours"))
              .resource("widgets", ScriptedUpstream.RESOURCE)
              .set("skim.forward", "reads")
              .set("skim.auth.mode", "kubernetes")
              .set("skim.auth.cache-ttl", "1s")
              .set("skim.auth.outage-grace", "8s")
              .start()) {
        Http caller = shared.api().withToken("theirs");
        caller.watch(ScriptedUpstream.PATH).close();
        link.refuse();
        shared.awaitState("widgets", "stale");

        try (Watch table =
            caller
                .withHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
                .watch(ScriptedUpstream.PATH)) {
          assertThat(table.header("Warning")).contains("only what it caches");
          table.await("ERROR 503");
        }
      }
    }
  }

  @Test
  void aRequestWithTwoLengthsIsNotPassedOn() throws IOException {
    String smuggled = "0\r\n\r\nGET " + MAPS + "/second HTTP/1.1\r\nHost: a\r\n\r\n";
    apiserver.onForwarded(Script.body("{}"));
    String head =
        "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %s\r\nTransfer-Encoding: chunked\r\n\r\n";

    try (Socket client =
        Pipeline.open(skim.api(), head.formatted(MAPS, smuggled.length()) + smuggled)) {
      assertThat(Pipeline.rest(client)).contains(" 400 ");
    }
    assertThat(received(MAPS + "/second")).isEmpty();
  }

  @Test
  void slowListsAndUploadsDoNotHoldUpGetsAndWrites() {
    apiserver.onForwarded(endless("x".repeat(20_000), Duration.ZERO));
    try (Crowd crowd = Crowd.at(skim)) {
      crowd.send(32, Crowd.get(MAPS));
      crowd.send(70, Crowd.get(MAPS, "Content-Length: 9").replace("GET", "POST"));
      skim.eventually(() -> assertThat(watches).hasValue(32));
      apiserver.onForwarded(Script.body("{}"));

      skim.api().put(MAPS + "/lease", "{}").ok();
      skim.api().get(MAPS + "/lease").ok();
    }
  }

  @Test
  void aWatchEndsAtTheApiserverWhenItsClientVanishes() {
    apiserver.onForwarded(endless("\n", Duration.ofMillis(50)));
    try (Crowd crowd = everyKindOfWatcher(skim, 1)) {
      skim.eventually(() -> assertThat(watches).hasValue(crowd.clients().size()));
      assertThat(skim.metric("skim_forward_streams")).isEqualTo(4);
    }
  }

  @Test
  void manyShortLinesTakeNoMoreThanTheirBytes() {
    apiserver.onForwarded(endless("x\n", Duration.ZERO));
    long heap = skim.liveHeap();

    try (Crowd crowd = Crowd.at(skim)) {
      crowd.send(1, Frames.withNoWindow().gets(1, WATCH));
      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isGreaterThan(10_000));

      assertThat(skim.liveHeap() - heap).isLessThan(NOISE_BYTES + (200 << 10));
    }
  }

  @Test
  void clientsThatDoNotReadHoldBoundedMemoryAndStallNobodyElse() {
    AtomicLong sent = new AtomicLong();
    apiserver.onForwarded(endless("x".repeat(20_000) + "\n", Duration.ZERO, sent));
    long heap = skim.liveHeap();
    double counted = counted();

    try (Crowd crowd = everyKindOfWatcher(skim, 5)) {
      skim.eventually(() -> assertThat(watches).hasValue(crowd.clients().size()));
      Eventually.await().pollInterval(Duration.ofMillis(500)).until(() -> sent.getAndSet(0) == 0);

      double moreCounted = counted() - counted;
      assertThat((double) skim.liveHeap() - heap).isLessThan(moreCounted + NOISE_BYTES);
      assertThat(moreCounted / crowd.clients().size()).isLessThan(300 << 10);
      apiserver.onForwarded(Script.body("{}"));
      skim.api().get(MAPS).ok();
    }
  }

  @Test
  void aCrowdOfQuietWatchesTakesNoMoreThanIsCountedAndThenGets429() {
    CountDownLatch over = new CountDownLatch(1);
    apiserver.onForwarded(Script.body("").then(Script.waitFor(over)));
    long heap = skim.liveHeap();
    double counted = counted();

    try (Crowd crowd = Crowd.at(skim)) {
      Map<Integer, Integer> statuses = crowd.send(400, Crowd.get(WATCH)).statuses();

      assertThat(statuses.get(200)).isGreaterThan(250);
      assertThat(statuses).containsKey(429);
      assertThat((double) skim.liveHeap() - heap).isLessThan(counted() - counted);
      skim.api().get(ScriptedUpstream.PATH).ok();
    } finally {
      over.countDown();
    }
  }

  @Test
  void aCrowdThatDoesNotReadIsShed() {
    apiserver.onForwarded(endless("x".repeat(20_000) + "\n", Duration.ZERO));
    double before = skim.metric("skim_clients_shed_total");

    try (Crowd crowd = everyKindOfWatcher(skim, 60)) {
      skim.eventually(
          () -> {
            assertThat(skim.metric("skim_clients_shed_total")).isGreaterThan(before);
            assertThat(watches.get()).isBetween(1, crowd.clients().size() / 2);
            assertThat(counted()).isLessThan(skim.metric("skim_client_memory_max_bytes"));
            skim.api().get(ScriptedUpstream.PATH).ok();
          });
    }
  }

  @Test
  void aClientThatLeavesWithItsAnswerUnreadDoesNotBreakTheNextRequestOfThatConnection() {
    CountDownLatch arrived = new CountDownLatch(1);
    CountDownLatch left = new CountDownLatch(1);
    apiserver.onForwarded(Script.body("x".repeat(20_000)));
    CompletableFuture<Reply> next;
    try (Crowd crowd = Crowd.at(skim)) {
      crowd.send(1, Frames.withNoWindow().gets(1, MAPS + "/unread"));
      skim.eventually(
          () -> assertThat(skim.metric("skim_buffered_bytes")).isGreaterThanOrEqualTo(20_000));
      Script arrive = request -> arrived.countDown();
      apiserver.onForwarded(arrive.then(Script.waitFor(left)).then(Script.body("{}")));
      next = skim.api().getAsync(MAPS + "/next");
      Eventually.await().until(() -> arrived.getCount() == 0);
    }
    skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
    left.countDown();

    next.join().ok();
    assertThat(received(MAPS + "/next").get(0).clientPort())
        .isEqualTo(received(MAPS + "/unread").get(0).clientPort());
  }

  @Test
  void largeWritesAreStreamedAndNotHeld() {
    Script swallow = request -> request.write(("" + request.body().length()).getBytes(UTF_8));
    apiserver.onForwarded(swallow);
    String body = "x".repeat(5 << 20);

    for (Http client : List.of(skim.api(), upgraded())) {
      assertThat(client.send("POST", MAPS, "text/plain", body).ok().text())
          .isEqualTo("" + body.length());
    }
  }

  @Test
  void aBodyThatComesWithAnUpgradeToHttp2IsNotCountedForGood() {
    apiserver.onForwarded(request -> request.write(("" + request.body().length()).getBytes(UTF_8)));

    Reply reply =
        Http.overHttp2(skim.api().url()).send("POST", MAPS, "text/plain", "x".repeat(1 << 20));

    assertThat(reply.ok().text()).isEqualTo("" + (1 << 20));
    assertThat(reply.protocol()).isEqualTo(HttpClient.Version.HTTP_2);
  }

  private static Http upgraded() {
    Http client = Http.overHttp2(skim.api().url());
    assertThat(client.get(ScriptedUpstream.PATH).protocol()).isEqualTo(HttpClient.Version.HTTP_2);
    return client;
  }

  @Test
  void aStopEndsAForwardedWatchInGoodOrderAndBreaksALogOff() {
    try (ScriptedUpstream own = ScriptedUpstream.start(certificate);
        Skim stopping = settings(own).start()) {
      // In two pieces, so that the stop may come between them.
      String event = "{\"type\":\"ADDED\",\"object\":{}}\n";
      own.onForwarded(endless(event, Duration.ofMillis(50)).inChunksOf(20));
      try (Watch lines = stopping.api().watch(MAPS);
          Watch socket = stopping.api().watchWebSocket(MAPS)) {
        CompletableFuture<Reply> log =
            stopping.api().getAsync("/api/v1/namespaces/a/pods/b/log?follow=true");
        stopping.eventually(() -> assertThat(watches).hasValue(3));
        stopping.terminate();

        assertThat(lines.awaitEnd()).isEqualTo(Watch.End.CLEAN);
        assertThat(socket.awaitEnd()).isEqualTo(Watch.End.CLEAN);
        assertThat(log.handle((reply, failure) -> reply == null || reply.status() == 503).join())
            .isTrue();
        stopping.process().awaitExit();
        assertThat(stopping.log()).doesNotContain(" ERROR ");
      }
    }
  }

  private static Crowd everyKindOfWatcher(Skim server, int each) {
    return Crowd.at(server)
        .send(each, Crowd.get(WATCH))
        .send(each, Crowd.get(WATCH).replace("HTTP/1.1", "HTTP/1.0"))
        .send(each, Crowd.webSocket(WATCH))
        .send(each, Frames.start().gets(1, WATCH));
  }

  private Script endless(String event, Duration pause) {
    return endless(event, pause, new AtomicLong());
  }

  /** It goes on until a write fails, as one does once kube-skim has closed the connection. */
  private Script endless(String event, Duration pause, AtomicLong sent) {
    return request -> {
      watches.incrementAndGet();
      try {
        while (true) {
          request.write(event.getBytes(UTF_8));
          sent.incrementAndGet();
          Thread.sleep(pause.toMillis());
        }
      } finally {
        watches.decrementAndGet();
      }
    };
  }

  private static double counted() {
    return skim.metric("skim_client_memory_bytes");
  }

  private static List<Exchange> received(String path) {
    return apiserver.requests().stream().filter(request -> request.path().equals(path)).toList();
  }
}
