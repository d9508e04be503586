package dev.kubeskim.api;

import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.streaming;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Watch;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What clients see of a relist, and where they can resume after one. */
@QuarkusTest
class RelistTest {
  private static final String WEB = "{'metadata': {'labels': {'tier': 'web'}}}";
  private static final String RESIZED =
      "{'metadata': {'labels': {'tier': 'web'}}, 'spec': {'size': 2}}";

  @Inject Caches caches;
  private Feed widgets;

  /** The list is at version 101, and a to d are at 102 to 105. */
  @BeforeEach
  void fill() {
    fill("widgets");
  }

  private void fill(String cache) {
    widgets = caches.only(cache);
    List.of("a", "b", "c", "d").forEach(name -> widgets.put(name, WEB));
  }

  /** From 105 to 110: d is deleted, and then the objects are written in this order. */
  private void relistAfterAGap() {
    widgets.relist(
        widgets.unseen("e", WEB),
        widgets.unseen("c", "{}"),
        widgets.unseen("b", RESIZED),
        widgets.unseen("a", "{'metadata': {'uid': 'another', 'labels': {'tier': 'web'}}}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          widgets | ''                             | DELETED a 105, DELETED d 105, ADDED e 106, MODIFIED c 107, MODIFIED b 108, ADDED a 109
          widgets | fieldSelector=metadata.name!=a | DELETED d 105, ADDED e 106, MODIFIED c 107, MODIFIED b 108
          widgets | fieldSelector=metadata.name=d  | DELETED d 110
          widgets | labelSelector=tier=web         | DELETED a 105, DELETED d 105, DELETED c 105, ADDED e 106, MODIFIED b 108, ADDED a 109
          widgets | fields=spec.size               | DELETED a 0105, DELETED d 0105, ADDED e 0106, MODIFIED b 0108, ADDED a 0109
          kept    | ''                             | DELETED a 0105, DELETED d 0105, ADDED e 0106, MODIFIED c 0107, MODIFIED b 0108, ADDED a 0109
          """)
  void aWatchGetsItsLossesThenTheWritesThenABookmark(String cache, String query, String events) {
    fill(cache);
    String target = target(query + "&allowWatchBookmarks=true&resourceVersion=105");
    try (Watch lines = streaming().watch(target);
        Watch messages = streaming().watchWebSocket(target)) {
      relistAfterAGap();
      widgets.put("d", WEB);

      try (Watch resumed = streaming().watch(target)) {
        for (Watch watch : List.of(lines, messages, resumed)) {
          watch.await("ADDED d");
          assertThat(told(watch)).isEqualTo(events + ", BOOKMARK 110, ADDED d 111");
        }
      }
    }
  }

  @Test
  void aTableHasTheVersionOfItsEvent() {
    relistAfterAGap();
    String target = target("labelSelector=tier=web&resourceVersion=105");

    try (Watch watch = streaming().withHeader("Accept", Api.TABLE).watch(target)) {
      assertThat(watch.awaitChanges(6))
          .map(Watch.Event::version)
          .containsExactly("105", "105", "105", "106", "108", "109");
    }
  }

  @ParameterizedTest
  @CsvSource({"106, ERROR 410", "109, ERROR 410", "0105, ERROR 410", "110, ADDED f"})
  void aWatchResumesAfterAGapButNotWithinIt(String version, String first) {
    relistAfterAGap();
    widgets.put("f", WEB);

    assertThat(firstEvent("resourceVersion=" + version)).isEqualTo(first);
  }

  @Test
  void anInterimVersionServesWhereTheObjectsAreSentAnew() {
    assertThat(names(get(widgets.path(), "resourceVersion=0105"))).hasSize(4);
    String initial = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan";
    assertThat(firstEvent(initial + "&resourceVersion=0105")).isEqualTo("ADDED a");
  }

  @Test
  void aTimeoutWaitsForTheEndOfADifference() throws IOException {
    String large = "{'spec': {'text': '%s'}}".formatted("x".repeat(100_000));
    widgets.relist(
        IntStream.range(0, 120)
            .mapToObj(i -> widgets.unseen("large-" + i, large))
            .toArray(StoredObject[]::new));
    String query = "watch=true&timeoutSeconds=1&allowWatchBookmarks=true&resourceVersion=";

    // The sockets cannot hold the difference, and it is not read until a later watch has timed out.
    URI stalled = URI.create(streaming().url() + target(query + 105));
    try (InputStream body = stalled.toURL().openStream();
        Watch later = streaming().watch(target(query + widgets.version()))) {
      later.awaitEnd();

      assertThat(new String(body.readAllBytes(), UTF_8).lines())
          .map(line -> Json.parse(line).path("type").asText())
          .hasSize(4 + 120 + 1)
          .endsWith("ADDED", "BOOKMARK");
    }
  }

  @Test
  void cachedResponsesAndLongPollsFollowADifference() {
    get(widgets.path());
    get(widgets.path());
    String etag = get(widgets.path()).header("ETag");
    CompletableFuture<Reply> held =
        streaming().withHeader("If-None-Match", etag).getAsync(widgets.path(), "waitSeconds", "60");
    widgets.awaitHeldRequest();

    relistAfterAGap();

    assertThat(held.join().names()).containsExactly("a", "b", "c", "e");
    assertThat(names(get(widgets.path()))).containsExactly("a", "b", "c", "e");
  }

  @Test
  void aRestoreEndsWatchesAndRefusesTheLostVersionsAtOnce() {
    try (Watch watch = streaming().watch(target("resourceVersion=105"))) {
      widgets.restore(101);

      watch.awaitEnd();
      assertThat(watch.summaries()).containsExactly("ERROR 410");
    }
    try (Watch ahead = streaming().watch(target("resourceVersion=104"))) {
      assertThat(ahead.await("ERROR 410").object().path("message").asText()).contains("went back");
    }

    widgets.put("x", WEB);
    widgets.unseen("elsewhere", WEB);
    widgets.put("y", WEB);

    assertThat(firstEvent("resourceVersion=101")).isEqualTo("ADDED x");
    assertThat(firstEvent("resourceVersion=102")).isEqualTo("ADDED y");
    assertThat(firstEvent("resourceVersion=103")).isEqualTo("ERROR 410");
  }

  /** This is how another kube-skim begins a difference. */
  @Test
  void aChangeAtThePresentVersionReachesAWatchThatResumesFromIt() {
    widgets.store().put(widgets.unseen("e", WEB), 105);
    widgets.store().delete(new ObjectKey("default", "a"), 105);

    try (Watch watch = streaming().watch(target("resourceVersion=105"))) {
      watch.await("DELETED a");
      assertThat(watch.summaries()).containsExactly("ADDED e", "DELETED a");
    }
  }

  private String target(String query) {
    return widgets.path() + "?" + query;
  }

  private String firstEvent(String query) {
    try (Watch watch = streaming().watch(target(query))) {
      return watch.await(event -> true).summary();
    }
  }

  private static String told(Watch watch) {
    return String.join(
        ", ", watch.events().stream().map(it -> it.summary() + " " + it.version()).toList());
  }
}
