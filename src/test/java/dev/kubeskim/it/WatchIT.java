package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.json;
import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import dev.kubeskim.testbed.Watch.End;
import dev.kubeskim.testbed.Watch.Event;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a watch stream sends, and when it ends. */
@Order(7)
class WatchIT {
  private static final String RED = "{'metadata': {'labels': {'color': 'red'}}}";
  private static final String BLUE = "{'metadata': {'labels': {'color': 'blue'}}}";

  enum Transport {
    HTTP,
    WEBSOCKET;

    Watch watch(String path, String... query) {
      return this == HTTP ? skim.api().watch(path, query) : skim.api().watchWebSocket(path, query);
    }
  }

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  private static Crd slim;
  private static Crd skipping;
  private static String beforeStart;
  @AutoClose private static Skim skim;

  private final String namespace = cluster.namespace();
  private final String path = widgets.path(namespace);

  @BeforeAll
  static void start() {
    widgets = cluster.crd().install();
    slim = cluster.crd().install();
    skipping = cluster.crd().install();
    String elsewhere = cluster.namespace();
    beforeStart = version(widgets.create(elsewhere, "seen"));
    widgets.create(elsewhere, "missed");
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("slim", slim, "keep=spec")
            .resource("skipping", skipping, "keep=spec", "skip-unchanged=true")
            .set("skim.heartbeat", "5s")
            .start();
  }

  @ParameterizedTest
  @CsvSource({"HTTP,''", "HTTP,0", "WEBSOCKET,''"})
  void withNoVersionSendsTheCurrentObjectsAndThenChanges(Transport transport, String version) {
    widgets.create(namespace, "b");
    cached(widgets.create(namespace, "a"));
    try (Watch watch = transport.watch(path, "resourceVersion", version)) {
      JsonNode patched = widgets.patch(namespace, "a", "{'spec': {'text': '日本語 🚀'}}");
      widgets.delete(namespace, "b");

      assertThat(watch.awaitChanges(4).get(2).object().get("spec")).isEqualTo(patched.get("spec"));
      assertThat(watch.summaries())
          .containsExactly("ADDED a", "ADDED b", "MODIFIED a", "DELETED b");
    }
  }

  @ParameterizedTest
  @EnumSource
  void carriesAnObjectOfAMegabyte(Transport transport) {
    String text = "é🚀".repeat(170_000);
    try (Watch watch = transport.watch(path)) {
      widgets.create(namespace, "large", Map.of("spec", Map.of("text", text)));

      assertThat(watch.await("ADDED large").object().at("/spec/text").asText()).isEqualTo(text);
    }
  }

  @Test
  void aQuietWatchGetsItsHeadersAtOnceAndIsNeverCompressed() {
    try (Watch watch = skim.api().withHeader("Accept-Encoding", "gzip").watch(path)) {
      assertThat(watch.header("Content-Type")).isEqualTo("application/json");
      assertThat(watch.header("Content-Encoding")).isNull();
      assertThat(watch.header("Skim-Trimmed")).isEqualTo("bookkeeping");
      assertThat(watch.events()).isEmpty();
      assertThat(watch.isOpen()).isTrue();
    }
  }

  @Test
  void anObjectThatLeavesTheSelectorIsDeletedInItsPreviousStateAtTheNewVersion() {
    String start = version(widgets.create(namespace, "a", BLUE));
    try (Watch watch =
        skim.api().watch(path, "labelSelector", "color=red", "resourceVersion", start)) {
      widgets.patch(namespace, "a", RED);
      String left = version(widgets.patch(namespace, "a", BLUE));

      Event deleted = watch.await("DELETED a");
      assertThat(watch.summaries()).containsExactly("ADDED a", "DELETED a");
      assertThat(deleted.version()).isEqualTo(left);
      assertThat(deleted.object().at("/metadata/labels/color").asText()).isEqualTo("red");
    }
  }

  @Test
  void fieldsSendsOnlyChangesToThemButEveryEntryAndExit() {
    cached(widgets.create(namespace, "a", "{'spec': {'size': 1, 'on': true}}"));
    try (Watch watch =
        skim.api().watch(path, "fields", "spec.size", "fieldSelector", "spec.on=true")) {
      for (String spec : List.of("'other': 1", "'size': 2", "'on': false", "'on': true")) {
        widgets.patch(namespace, "a", "{'spec': {" + spec + "}}");
      }

      assertThat(watch.awaitChanges(4))
          .extracting(event -> event.type() + " " + event.object().get("spec"))
          .containsExactly(
              "ADDED {\"size\":1}",
              "MODIFIED {\"size\":2}",
              "DELETED {\"size\":2}",
              "ADDED {\"size\":2}");
      assertThat(watch.header("Skim-Trimmed")).contains("fields");
    }
  }

  @Test
  void aChangeToATrimmedFieldIsSentByDefault() {
    try (Watch watch =
        skim.api()
            .watch(slim.path(namespace), "resourceVersion", version(slim.create(namespace, "a")))) {
      String version = version(touch(slim));

      assertThat(watch.await("MODIFIED a").version()).isEqualTo(version);
      assertThat(watch.await("MODIFIED a").object().get("metadata").has("annotations")).isFalse();
    }
  }

  @Test
  void skipUnchangedSendsNoEventButTheObjectAndBookmarksAdvance() {
    String start = version(skipping.create(namespace, "a"));
    try (Watch watch =
        skim.api()
            .watch(
                skipping.path(namespace),
                "resourceVersion",
                start,
                "allowWatchBookmarks",
                "true")) {
      String skipped = version(touch(skipping));
      watch.await(
          event ->
              event.type().equals("BOOKMARK")
                  && Long.parseLong(event.version()) >= Long.parseLong(skipped));
      assertThat(skim.api().get(skipping.path(namespace, "a")).version()).isEqualTo(skipped);

      String sent = version(skipping.patch(namespace, "a", RED));
      assertThat(watch.awaitChanges(1)).extracting(Event::version).containsExactly(sent);
    }
  }

  @Test
  void bookmarksGoOnlyToThoseWhoAskAndAreNeverAheadOfAnEvent() {
    RandomWrites writes = new RandomWrites(widgets, List.of(namespace, cluster.namespace()), 3);
    try (Watch plain = skim.api().watch(path, "labelSelector", "tier=a");
        Watch marked =
            skim.api().watch(path, "labelSelector", "tier=a", "allowWatchBookmarks", "true")) {
      eventually(
          () -> {
            writes.write(3);
            assertThat(marked.events()).extracting(Event::type).contains("BOOKMARK");
          });
      widgets.create(namespace, "last", "{'metadata': {'labels': {'tier': 'a'}}}");
      marked.await("ADDED last");
      plain.await("ADDED last");

      assertThat(plain.events()).isEqualTo(marked.changes());
      assertThat(marked.events().stream().map(event -> Long.parseLong(event.version())).toList())
          .isSorted()
          .doesNotHaveDuplicates();
      Event bookmark = marked.await("BOOKMARK");
      assertThat(bookmark.object()).isEqualTo(bookmark(bookmark.version()));
    }
  }

  @ParameterizedTest
  @EnumSource
  void sendInitialEventsEndsThemWithAnAnnotatedBookmark(Transport transport) {
    widgets.create(namespace, "a");
    String version = version(widgets.create(namespace, "b"));
    try (Watch watch = transport.watch(watchList(true), "resourceVersion", version)) {
      Event end = watch.await("BOOKMARK");
      widgets.delete(namespace, "a");
      watch.await("DELETED a");

      ObjectNode expected = bookmark(end.version());
      expected.withObject("/metadata/annotations").put("k8s.io/initial-events-end", "true");
      assertThat(end.object()).isEqualTo(expected);
      assertThat(Long.parseLong(end.version())).isGreaterThanOrEqualTo(Long.parseLong(version));
      assertThat(watch.events())
          .extracting(Event::summary)
          .startsWith("ADDED a", "ADDED b", "BOOKMARK");
    }
  }

  @Test
  void sendInitialEventsWithNoObjectsStillSendsTheBookmark() {
    try (Watch watch = skim.api().watch(watchList(true))) {
      assertThat(
              watch
                  .await(event -> true)
                  .object()
                  .at("/metadata/annotations")
                  .has("k8s.io/initial-events-end"))
          .isTrue();
    }
  }

  @Test
  void sendInitialEventsFalseStartsFromNow() {
    cached(widgets.create(namespace, "old"));
    try (Watch watch = skim.api().watch(watchList(false))) {
      widgets.create(namespace, "new");

      assertThat(watch.awaitChanges(1)).extracting(Event::summary).containsExactly("ADDED new");
    }
  }

  @ParameterizedTest
  @EnumSource
  void timeoutSecondsEndsTheStreamCleanly(Transport transport) {
    cached(widgets.create(namespace, "a"));
    long start = System.nanoTime();
    try (Watch watch = transport.watch(path, "timeoutSeconds", "1")) {
      assertThat(watch.awaitEnd()).isEqualTo(End.CLEAN);
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isGreaterThanOrEqualTo(Duration.ofSeconds(1));
      assertThat(watch.summaries()).containsExactly("ADDED a");
    }
  }

  @Test
  void theOldWatchPathFollowsOneObjectWithAnEventALine() {
    widgets.create(namespace, "a");
    cached(widgets.create(namespace, "b"));
    String old = widgets.path(namespace, "b").replace("/namespaces/", "/watch/namespaces/");

    assertThat(skim.api().get(old, "timeoutSeconds", "1", "pretty", "true").ok().text().lines())
        .map(line -> Json.name(Json.parse(line).get("object")))
        .containsExactly("b");
  }

  @ParameterizedTest
  @EnumSource
  void aVersionFromBeforeTheLogGetsA410Event(Transport transport) {
    try (Watch watch = transport.watch(path, "resourceVersion", beforeStart)) {
      assertThat(watch.awaitEnd()).isEqualTo(End.CLEAN);
      assertThat(watch.summaries()).containsExactly("ERROR 410");
      assertThat(watch.await("ERROR 410").object().path("reason").asText()).isEqualTo("Expired");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "600"})
  void aVersionThatIsNeverReachedGetsA410Event(String timeout) {
    try (Watch watch =
        skim.api().watch(path, "resourceVersion", "999999999999", "timeoutSeconds", timeout)) {
      widgets.create(namespace, "a");

      assertThat(watch.awaitEnd()).isEqualTo(End.CLEAN);
      assertThat(watch.summaries()).containsExactly("ERROR 410");
    }
  }

  private String watchList(boolean initialEvents) {
    return path
        + "?resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&sendInitialEvents="
        + initialEvents;
  }

  private void cached(JsonNode written) {
    skim.api().getCaughtUp(path, "resourceVersion", version(written)).ok();
  }

  /** A change that {@code keep=spec} hides, and that leaves {@code generation} alone. */
  private JsonNode touch(Crd crd) {
    return crd.patch(namespace, "a", "{'metadata': {'annotations': {'touched': 'yes'}}}");
  }

  private static ObjectNode bookmark(String version) {
    return (ObjectNode)
        json(
            "{'apiVersion': '%s', 'kind': 'Widget', 'metadata': {'resourceVersion': '%s'}}"
                .formatted(widgets.apiVersion(), version));
  }
}
