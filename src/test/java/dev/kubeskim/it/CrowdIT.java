package dev.kubeskim.it;

import static dev.kubeskim.testbed.ContinueTokens.withoutTime;
import static dev.kubeskim.testbed.Json.withoutListVersion;
import static dev.kubeskim.testbed.Pipeline.rest;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Multiplexed;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.RawReply;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Crowds whose answers come to more than the heap are served or refused, and the service lives. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Order(2)
class CrowdIT {
  private static final String OK = "HTTP/1.1 200";
  private static final String LAST_CHUNK = "\r\n0\r\n\r\n";
  private static final int ROUNDS = 8;

  /**
   * The last round whose reader is sure to be cut off for its replaced objects. On a slow machine
   * the first ones may be cut off sooner, for having stalled too long.
   */
  private static final int OVERTAKEN = ROUNDS - 4;

  private static final int BUFFER_LIMIT = 32 << 20;

  /**
   * How many readers of small objects it takes to reach the limit. Whole answers may fill a quarter
   * of it, and after that a reader holds two chunks and an object or two, which is under 100 KiB.
   */
  private static final int ROOM_FOR_PAGES = BUFFER_LIMIT * 3 / 4 / (100 << 10);

  /**
   * The same for readers of the large objects, who hold one and the copy that is cut to fields, on
   * the heap.
   */
  private static final int ROOM_FOR_LARGE = (20 << 20) / 2_100_000;

  private static final int BIG = 9;
  private static final int BIG_BYTES = 900_000;
  private static final String small = "small";
  private static final String large = "large";
  @AutoClose private static final ScriptedWidgets widgets = new ScriptedWidgets();

  /** Made anew for each request, and just short enough to be kept in memory. */
  private static final String PAGE = widgets.path(small) + "?fields=spec&limit=50";

  /** With the default limits, and the heap that the manifests give. */
  @AutoClose private static Skim skim;

  private final List<Socket> clients = new ArrayList<>();

  /** For a test that writes. It is emptied afterwards, since all tests share one max-bytes. */
  private final String own = Scratch.name("own");

  @BeforeAll
  static void start() {
    widgets.putMany(small, 51, i -> Map.of("spec", noise(i, 10_000)));
    widgets.putMany(large, 2, i -> Map.of("spec", noise(i, 1_000_000)));
    skim = Skim.on(widgets).javaOpts("-Xmx64m").start();
  }

  @AfterEach
  void everythingIsGivenBack() throws IOException {
    for (Socket client : clients) {
      client.close();
    }
    widgets.deleteAll(own);
    skim.awaitCaughtUp(widgets);
    skim.eventually(() -> assertThat(metric("skim_buffered_bytes")).isZero());
    assertThat(skim.api().get(PAGE).items()).hasSize(50);
  }

  @Test
  void slowClientsOfAPage() throws IOException {
    assertThat(stall(PAGE, 160)).as("served").isEqualTo(160);
  }

  /** On a slow machine the first are shed before the last are read, and then none is refused. */
  @Test
  void slowClientsOfLargeObjectsThatAreCutToFields() throws IOException {
    double shedBefore = metric("skim_clients_shed_total");

    int served = stall(widgets.path(large) + "?fields=spec", 80);

    double shed = metric("skim_clients_shed_total") - shedBefore;
    assertThat(served).as("served").isGreaterThanOrEqualTo(ROOM_FOR_LARGE);
    assertThat(served - shed).as("served and not shed").isLessThan(80);
  }

  @ParameterizedTest
  @ValueSource(strings = {"identity", "gzip"})
  void aBurstForAPage(String encoding) throws IOException {
    String page = skim.api().get(PAGE).ok().text();
    for (int i = 0; i < 400; i++) {
      clients.add(Pipeline.send(skim.api(), PAGE, 1, "Accept-Encoding: " + encoding));
    }

    assertThat(countServed(page)).isGreaterThanOrEqualTo(ROOM_FOR_PAGES);
  }

  @Test
  @Order(Integer.MAX_VALUE) // It may fill the response cache, which then turns new entries away.
  void longPollsOfManyQuestionsThatOneWriteEnds() throws IOException {
    widgets.putMany(own, 50, i -> Map.of("spec", noise(i, 10_000)));

    pollUntilAWrite("?fields=spec", 400, i -> "&labelSelector=!unused-" + i, "Accept: */*");

    skim.awaitCaughtUp(widgets);
    // The crowd may fill the limit for a while.
    Reply list =
        Eventually.await()
            .until(
                () -> skim.api().get(widgets.path(own) + "?fields=spec"),
                reply -> reply.status() != 429);
    assertThat(list.items()).hasSize(49);
    assertThat(countServed(list.text())).isGreaterThanOrEqualTo(ROOM_FOR_PAGES);
  }

  @Test
  void slowListsOfObjectsThatAreReplaced() throws IOException {
    stallBetweenRewrites("");

    assertThat(rest(clients.get(0))).as("the oldest").doesNotContain("object-00008", LAST_CHUNK);
    assertThat(rest(clients.get(OVERTAKEN))).doesNotContain("object-00008", LAST_CHUNK);
  }

  /** HTTP/1.0 has no last chunk, so an ordinary close would say that the list is whole. */
  @Test
  void slowListsOverHttp10AreReset() throws IOException {
    for (int round = 0; round < ROUNDS; round++) {
      rewrite(round);
      clients.add(Pipeline.open(skim.api(), "GET " + widgets.path(own) + " HTTP/1.0\r\n\r\n"));
      assertThat(status(clients.get(round))).isEqualTo("HTTP/1.0 200");
    }

    assertThatThrownBy(() -> rest(clients.get(0))).hasMessage("Connection reset");
    assertThatThrownBy(() -> rest(clients.get(OVERTAKEN))).hasMessage("Connection reset");
    assertThat(rest(clients.get(ROUNDS - 1)).length()).isGreaterThan(BIG * BIG_BYTES);
  }

  /** Without the error, a client would resume as if it had had them all. */
  @Test
  void slowWatchesAreToldThatTheirInitialEventsAreGone() throws IOException {
    stallBetweenRewrites("?watch=true&allowWatchBookmarks=true");

    String events = rest(clients.get(OVERTAKEN));
    assertThat(events.contains("object-00008") || events.contains("BOOKMARK")).isFalse();
    assertThat(events.substring(events.length() - 400))
        .contains("\"type\":\"ERROR\"", "\"code\":410")
        .endsWith(LAST_CHUNK);
  }

  @Test
  void slowListsOverHttp2EndWithoutTheirConnection() {
    try (Multiplexed http2 = new Multiplexed(skim.api())) {
      List<Multiplexed.Stream> lists = new ArrayList<>();
      for (int round = 0; round < ROUNDS; round++) {
        rewrite(round);
        lists.add(http2.get(widgets.path(own)));
      }

      assertThat(lists.stream().map(list -> list.response().request().connection()).distinct())
          .hasSize(1);
      assertThat(lists.get(0).finish()).as("the oldest").isEmpty();
      assertThat(lists.get(OVERTAKEN).finish()).isEmpty();
      assertThat(lists.get(ROUNDS - 1).finish().orElseThrow().length())
          .isGreaterThan(BIG * BIG_BYTES);
    }
  }

  @Test
  void gzippedAnswersInTheCacheKeepNoReplacedObjects() {
    double hits = metric("skim_answer_cache_hits_total");
    for (int round = 0; round < ROUNDS; round++) {
      rewrite(round);
      String query = "?fields=spec&sortBy=spec&limit=" + (15 + round);
      for (int i = 0; i < 3; i++) {
        Reply reply =
            skim.api().withHeader("Accept-Encoding", "gzip").get(widgets.path(small) + query).ok();
        assertThat(reply.header("Content-Encoding")).isEqualTo("gzip");
      }
    }

    assertThat(metric("skim_answer_cache_hits_total") - hits).isGreaterThanOrEqualTo(ROUNDS);
  }

  /** Over HTTP/2, since on loopback the kernel would take each answer whole. */
  @Test
  void slowLongPollsOfOneGzippedAnswerStayWithinTheLimit() {
    widgets.putMany(own, 50, i -> Map.of("spec", noise(i, 10_000)));
    String list = widgets.path(own) + "?fields=spec";

    String plain =
        IntStream.range(0, 10)
            .mapToObj(round -> pollSlowly(list, "object-%05d".formatted(round)))
            .flatMap(Optional::stream)
            .findFirst()
            .orElseThrow();

    skim.eventually(
        () ->
            assertThat(withoutListVersion(skim.api().get(list).text()))
                .isEqualTo(withoutListVersion(plain)));
  }

  /**
   * Wakes 800 long polls by a delete, and gives an answer that was not gzipped. On a busy machine
   * this client can fall a second behind, so that its whole connection is shed and there is none.
   */
  private Optional<String> pollSlowly(String list, String deleted) {
    skim.awaitCaughtUp(widgets);
    skim.eventually(() -> assertThat(metric("skim_buffered_bytes")).isZero());
    Map<String, String> headers =
        Map.of("If-None-Match", skim.api().get(list).header("ETag"), "Accept-Encoding", "gzip");
    double shed = metric("skim_clients_shed_total");
    try (Multiplexed http2 = new Multiplexed(skim.api())) {
      var polls =
          Stream.generate(() -> http2.send(list + "&waitSeconds=600", headers)).limit(800).toList();
      skim.eventually(() -> assertThat(metric("skim_resource_held_requests")).isEqualTo(800));

      widgets.delete(own, deleted);

      List<Multiplexed.Stream> replies =
          polls.stream().flatMap(poll -> poll.get().stream()).toList();
      assertThat(metric("skim_buffered_bytes")).isLessThanOrEqualTo(2 * BUFFER_LIMIT);
      assertThat(metric("skim_client_memory_bytes"))
          .isLessThan(metric("skim_client_memory_max_bytes"));
      Optional<String> plain =
          replies.stream()
              .filter(reply -> reply.response().statusCode() == 200)
              .filter(reply -> reply.response().getHeader("Content-Encoding") == null)
              .flatMap(reply -> reply.finish().stream())
              .findFirst();
      if (replies.size() < polls.size() || plain.isEmpty()) {
        assertThat(metric("skim_clients_shed_total")).isGreaterThan(shed);
        return Optional.empty();
      }
      assertThat(replies.stream().map(reply -> reply.response().statusCode()).distinct())
          .containsOnly(200, 429);
      return plain;
    }
  }

  @Test
  void longPollsOfOneQuestionAllGetItGzipped() throws IOException {
    widgets.putMany(own, 40, i -> Map.of("spec", noise(i, 300).repeat(40)));

    pollUntilAWrite("?fields=spec", 1200, i -> "", "Accept-Encoding: gzip");

    for (Socket client : clients) {
      String reply = rest(client);
      assertThat(reply.substring(0, reply.indexOf("\r\n\r\n")))
          .startsWith(OK)
          .containsIgnoringCase("content-encoding: gzip");
    }
  }

  @Test
  void longPollsOfOneSortedListAreAllServed() throws IOException {
    widgets.putMany(own, 1500, i -> Map.of("spec", i));

    pollUntilAWrite("?sortBy=-spec&fields=spec&pretty=true", 800, i -> "", "Accept: */*");

    for (Socket client : clients) {
      assertThat(status(client)).isEqualTo(OK);
    }
  }

  @Test
  void aHeadHasItsLengthWhenThereIsNoRoomToKeepTheBody() throws IOException {
    String slow = PAGE + "&fieldSelector=a!=1,b!=2";
    int length = skim.api().get(slow).ok().bytes().length;
    assertThat(stall(widgets.path(large) + "?fields=spec", 6)).as("served").isEqualTo(6);

    Reply head = skim.api().head(slow).ok();

    assertThat(head.header("Content-Length")).isEqualTo(String.valueOf(length));
  }

  /** Each client stalls on other objects than the last. The newest is served in full. */
  private void stallBetweenRewrites(String query) throws IOException {
    for (int round = 0; round < ROUNDS; round++) {
      rewrite(round);
      Socket client = Pipeline.send(skim.api(), widgets.path(own) + query, 1);
      clients.add(client);
      assertThat(status(client)).isEqualTo(OK);
    }

    Socket newest = clients.get(ROUNDS - 1);
    assertThat(newest.getInputStream().readNBytes(BIG * BIG_BYTES)).hasSize(BIG * BIG_BYTES);
  }

  /** Replaces most of what the cache holds. All rounds together come to more than the heap. */
  private void rewrite(int round) {
    widgets.putMany(own, BIG, i -> Map.of("spec", "x".repeat(BIG_BYTES), "round", round));
    skim.awaitCaughtUp(widgets);
  }

  private void pollUntilAWrite(
      String query, int count, IntFunction<String> ownParameters, String header)
      throws IOException {
    skim.awaitCaughtUp(widgets);
    String list = widgets.path(own) + query;
    String unchanged = "If-None-Match: " + skim.api().get(list).header("ETag");
    for (int i = 0; i < count; i++) {
      String poll = list + "&waitSeconds=600" + ownParameters.apply(i);
      clients.add(Pipeline.send(skim.api(), poll, 1, unchanged, header));
    }
    skim.eventually(() -> assertThat(metric("skim_resource_held_requests")).isEqualTo(count));
    widgets.delete(own, "object-00000");
  }

  /**
   * Each client takes its first answer, and none of the others, which are more than the kernel
   * buffers. Returns how many of the first answers were served.
   */
  private int stall(String query, int count) throws IOException {
    String expected = skim.api().get(query).ok().text();
    for (int i = 0; i < count; i++) {
      clients.add(Pipeline.send(skim.api(), query, 13));
    }

    int served = countServed(expected);
    AtomicReference<Double> last = new AtomicReference<>(0.0);
    Eventually.await()
        .during(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              double buffered = metric("skim_buffered_bytes");
              assertThat(buffered).isEqualTo(last.getAndSet(buffered)).isPositive();
            });
    assertThat(last.get()).isLessThanOrEqualTo(2 * BUFFER_LIMIT);
    return served;
  }

  /**
   * Each client's first answer must be the whole of this body, or a refusal for lack of room. One
   * that was shed while it waited to be read counts as served.
   */
  private int countServed(String body) throws IOException {
    int served = 0;
    int shed = 0;
    for (Socket client : clients) {
      RawReply reply;
      try {
        reply = RawReply.first(client);
      } catch (SocketException reset) {
        assertThat(metric("skim_clients_shed_total")).isGreaterThan(shed++);
        continue;
      }
      if (reply.status() == 429) {
        assertThat(Json.parse(reply.text()).path("message").asText())
            .containsAnyOf("skim.limits.buffered-bytes", "memory for clients");
        assertThat(reply.headers().get("Retry-After")).isEqualTo("1");
      } else {
        assertThat(reply.status()).isEqualTo(200);
        boolean isRight = withoutTime(reply.text()).equals(withoutTime(body));
        assertThat(isRight).as("the body is whole and right").isTrue();
        served++;
      }
    }
    return served + shed;
  }

  /** While the memory for clients is full, a scrape is cut off like any other request. */
  private static double metric(String name) {
    return Eventually.await()
        .ignoreExceptionsInstanceOf(UncheckedIOException.class)
        .until(() -> skim.metric(name), value -> true);
  }

  private static String status(Socket client) throws IOException {
    return new String(client.getInputStream().readNBytes(OK.length()), ISO_8859_1);
  }

  /** Text that takes a while to compress. */
  private static String noise(int seed, int length) {
    byte[] bytes = new byte[length / 2];
    new Random(seed).nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
