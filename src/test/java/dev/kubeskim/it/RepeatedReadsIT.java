package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.withoutListVersion;
import static dev.kubeskim.testbed.Pipeline.rest;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A request that is repeated is parsed once and answered from a cache, and nobody can tell. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Order(10)
class RepeatedReadsIT {
  private static final String TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
  private static final String HITS = "skim_answer_cache_hits_total";

  /** More answers of 400 KB than the kernel buffers. */
  private static final int PIPELINED = 14;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();

  /** With room off the heap for the cache and the sockets, but not for a leak. */
  @AutoClose
  private static final Skim skim =
      Skim.on(cluster)
          .resource("widgets", widgets)
          .set("quarkus.vertx.event-loops-pool-size", 2)
          .javaOpts("-Xmx128m -XX:MaxDirectMemorySize=32m -XX:+DisableExplicitGC")
          .start();

  private final String namespace = cluster.namespace();
  private final String path = widgets.path(namespace);

  @Test
  void aRepeatedQueryGetsWhatANewOneDoesWhileObjectsChange() {
    RandomWrites writes = new RandomWrites(widgets, List.of(namespace, cluster.namespace()), 7);
    List<String> shapes =
        List.of(
            "",
            "&limit=3",
            "&limit=500",
            "&pretty=true",
            "&single=true",
            "&fields=spec.serial",
            "&sortBy=-spec.serial&limit=2",
            "&sortBy=-spec.serial&pretty=true",
            "&format=tsv&fields=metadata.name,metadata.resourceVersion&limit=2");
    for (int step = 0; step < 40; step++) {
      writes.write(2);
      skim.awaitEqualTo(widgets, path);
      for (String shape : shapes) {
        String repeated = path + "?labelSelector=tier%3Da" + shape;
        // No object has the further label, so the answer is the same but the question is new.
        String fresh = path + "?labelSelector=tier%3Da,!" + Scratch.name("unused") + shape;

        assertThat(seen(skim.api().get(repeated)))
            .as(repeated)
            .isEqualTo(seen(skim.api().get(fresh)));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"HTTP_1_1, identity", "HTTP_1_1, gzip", "HTTP_2, identity", "HTTP_2, gzip"})
  void aCachedListHasThePresentVersionAndItems(HttpClient.Version protocol, String encoding) {
    fill();
    Http server =
        protocol == HttpClient.Version.HTTP_2 ? Http.overHttp2(skim.api().url()) : skim.api();
    Http client = server.withHeader("Accept-Encoding", encoding);
    for (int round = 0; round < 4; round++) {
      String elsewhere = Json.version(widgets.create(cluster.namespace(), "elsewhere"));

      Reply list = client.getCaughtUp(path, "resourceVersion", elsewhere);

      assertThat(list.protocol()).isEqualTo(protocol);
      assertThat(list.items())
          .isEqualTo(
              cluster.admin().get(path).items().stream().map(RepeatedReadsIT::stripped).toList());
      assertThat(Long.parseLong(list.version())).isGreaterThanOrEqualTo(Long.parseLong(elsewhere));
      assertThat(list.header("Content-Encoding"))
          .isEqualTo(encoding.equals("gzip") ? "gzip" : null);
    }
    assertThat(isCached(path)).isTrue();
    assertThat(client.head(path).header("Content-Length"))
        .isEqualTo("" + client.get(path).bytes().length);
  }

  @Test
  void anAnswerIsKeptFromItsSecondAskingUntilAWriteTouchesIt() {
    widgets.create(namespace, "a");
    skim.awaitEqualTo(widgets);

    assertThat(List.of(isCached(path), isCached(path), isCached(path)))
        .containsExactly(false, false, true);
    String elsewhere = Json.version(widgets.create(cluster.namespace(), "elsewhere"));
    assertThat(isCached(path + "?resourceVersion=" + elsewhere)).isTrue();
    String selected = Json.version(widgets.create(namespace, "b"));
    assertThat(isCached(path + "?resourceVersion=" + selected)).isFalse();
    assertThat(isCached(path)).isTrue();
  }

  @Test
  void aGzippedAnswerHasItsLengthTheFirstTimeToo() {
    fill();
    Http gzipping = skim.api().withHeader("Accept-Encoding", "gzip");

    Reply first = gzipping.get(path, "labelSelector", "!first").ok();
    Reply firstHead = gzipping.head(path + "?labelSelector=!head").ok();

    assertThat(first.items()).isEqualTo(skim.api().get(path).items());
    assertThat(first.header("Content-Encoding")).isEqualTo("gzip");
    assertThat(first.header("Content-Length")).isEqualTo("" + first.bytes().length);
    assertThat(firstHead.header("Content-Length")).isEqualTo(first.header("Content-Length"));
  }

  @Test
  void anEntryThatIsReplacedWhileAClientTakesItArrivesWhole() throws IOException {
    fill();
    String before = withoutListVersion(skim.api().get(path).text());
    try (Socket slow = Pipeline.send(skim.api(), path, PIPELINED)) {
      skim.eventually(() -> assertThat(slow.getInputStream().available()).isPositive());
      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isPositive());

      JsonNode written =
          widgets.patch(namespace, "object-00000", Map.of("spec", "y".repeat(99_000)));
      String after =
          withoutListVersion(
              skim.api().getCaughtUp(path, "resourceVersion", Json.version(written)).text());

      String taken = rest(slow);
      assertThat(
              taken
                  .lines()
                  .filter(line -> line.startsWith("{"))
                  .map(body -> withoutListVersion(body + "\n")))
          .map(body -> body.equals(before) ? "before" : body.equals(after) ? "after" : "damaged")
          .hasSize(PIPELINED)
          .startsWith("before")
          .doesNotContain("damaged");
    }
  }

  @Test
  @Order(Integer.MAX_VALUE) // It fills the cache, which may then turn new entries away.
  void evictedEntriesAreFreedHoweverTheyWereSent() throws IOException {
    fill();
    Http http2 = Http.overHttp2(skim.api().url());
    String expected = withoutListVersion(http2.get(path).text());
    List<Http> clients =
        List.of(skim.api(), http2, skim.api(), skim.api().withHeader("Accept-Encoding", "gzip"));
    for (int question = 0; question < 120; question++) {
      String query = path + "?labelSelector=!unused-" + question;
      skim.api().head(query).ok();
      List<CompletableFuture<Reply>> replies =
          clients.stream().map(client -> client.getAsync(query)).toList();

      assertThat(replies)
          .allMatch(reply -> withoutListVersion(reply.join().text()).equals(expected));
      skim.api().head(query).ok();
      try (Socket impatient = Pipeline.send(skim.api(), query, 1)) {
        assertThat(impatient.getInputStream().read()).isEqualTo('H');
      }
    }
    skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
    assertThat(skim.log()).doesNotContain(" ERROR ");
  }

  @Test
  void aLargeObjectIsKeptGzippedAndFollowsItsWrites() {
    widgets.create(namespace, "large");
    Http gzipping = skim.api().withHeader("Accept-Encoding", "gzip");
    for (String letter : List.of("a", "b")) {
      JsonNode written = widgets.patch(namespace, "large", Map.of("spec", letter.repeat(200_000)));
      String query = path + "/large?resourceVersion=" + Json.version(written);
      gzipping.getCaughtUp(query).ok();
      gzipping.get(query).ok();
      double hits = skim.metric(HITS);

      Reply again = gzipping.get(query).ok();

      assertThat(skim.metric(HITS)).isEqualTo(hits + 1);
      assertThat(again.json()).isEqualTo(stripped(written));
      assertThat(again.header("Content-Length")).asInt().isLessThan(10_000);
    }
    widgets.delete(namespace, "large");
    skim.eventually(() -> gzipping.get(path + "/large").failure(404));
  }

  @Test
  void aRelistThatFindsOnlyNewVersionsShowsInCachedAndHeldAnswers() {
    Crd quiet = cluster.crd().install();
    quiet.create(namespace, "a");
    String versions = quiet.path() + "?format=tsv&fields=metadata.resourceVersion";
    try (Relay relay = Relay.to(cluster);
        Skim skipping =
            Skim.on(relay.kubeconfig())
                .resource("quiet", quiet, "keep=spec", "skip-unchanged=true")
                .start()) {
      skipping.api().get(versions).ok();
      Http polling =
          skipping.api().withHeader("If-None-Match", skipping.api().get(versions).header("ETag"));
      CompletableFuture<Reply> held = polling.getAsync(versions, "waitSeconds", "60");
      relay.refuse();
      skipping.awaitState("quiet", "stale");

      String version =
          Json.version(quiet.patch(namespace, "a", "{'metadata': {'annotations': {'a': 'b'}}}"));
      relay.thaw();
      skipping.awaitState("quiet", "synced");

      skipping.eventually(
          () -> assertThat(skipping.api().get(versions).text()).isEqualTo(version + "\n"));
      assertThat(held.join().expect(200).text()).isEqualTo(version + "\n");
    }
  }

  @Test
  void aRepeatedUrlFollowsItsAcceptHeaderAndKeepsItsWarnings() {
    for (int round = 0; round < 3; round++) {
      for (String accept : List.of("application/json", TABLE)) {
        for (int again = 0; again < 2; again++) {
          Reply reply = skim.api().withHeader("Accept", accept).get(path, "typo", "1").ok();

          assertThat(reply.json().path("kind").asText())
              .isEqualTo(accept.equals(TABLE) ? "Table" : "WidgetList");
          assertThat(reply.headers("Warning")).singleElement().asString().contains("typo");
        }
      }
    }
  }

  private static boolean isCached(String query) {
    double before = skim.metric(HITS);
    skim.api().getCaughtUp(query).ok();
    return skim.metric(HITS) > before;
  }

  /** A list of about 400 KB: long enough to be gzipped, and short enough to be cached. */
  private void fill() {
    widgets.createMany(namespace, 4, i -> Map.of("spec", ("größe " + i).repeat(11_000)));
    skim.awaitEqualTo(widgets);
  }

  private static JsonNode stripped(JsonNode item) {
    ((ObjectNode) item.get("metadata")).remove("managedFields");
    return item;
  }

  /** All that a client sees, less the list's version, which a bookmark may move, and its token. */
  private static String seen(Reply reply) {
    return String.join(
        "\n",
        reply.status() + " " + reply.header("ETag") + " " + reply.header("Skim-Remaining"),
        withoutListVersion(reply.text()).replaceAll("\"continue\":\"[^\"]+\"", "continue"));
  }
}
