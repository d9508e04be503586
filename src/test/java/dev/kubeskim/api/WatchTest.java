package dev.kubeskim.api;

import static dev.kubeskim.api.Api.streaming;
import static dev.kubeskim.testbed.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Horizon;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Watch;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where a watch begins, what it is sent, and how it ends. */
@QuarkusTest
class WatchTest {
  private static final String WEB = "{'metadata': {'labels': {'tier': 'web'}}}";

  @Inject Caches caches;
  private Feed widgets;

  /** The list is at version 101, a at 102 and b at 103. */
  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("a", WEB);
    widgets.put("b", "{}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                  | ADDED a,ADDED b,DELETED a
          resourceVersion=0   | ADDED a,ADDED b,DELETED a
          resourceVersion=101 | ADDED a,ADDED b,DELETED a
          resourceVersion=102 | ADDED b,DELETED a
          resourceVersion=103 | DELETED a
          sendInitialEvents=false&resourceVersionMatch=NotOlderThan | DELETED a
          """)
  void aWatchBeginsWhereItIsAskedTo(String query, String events) {
    try (Watch watch = watch(query)) {
      widgets.delete("a");

      watch.await("DELETED a");
      assertThat(String.join(",", watch.summaries())).isEqualTo(events);
    }
  }

  @Test
  void aWatchFromAVersionToComeGetsTheChangesAfterIt() {
    try (Watch watch = watch("resourceVersion=104")) {
      widgets.put("c", "{}");
      widgets.put("d", "{}");

      watch.await("ADDED d");
      assertThat(watch.summaries()).containsExactly("ADDED d");
    }
  }

  @ParameterizedTest
  @CsvSource({"109, ERROR 410", "110, ''"})
  void aWatchFromAheadOfAQuietCacheIsRefusedOnlyIfEtcdHasNotHadItsVersion(long etcd, String sent) {
    widgets.store().horizon(new Horizon(etcd, 0));
    try (Watch watch = watch("resourceVersion=110&timeoutSeconds=1")) {
      watch.awaitEnd();

      assertThat(String.join(",", watch.summaries())).isEqualTo(sent);
    }
  }

  @Test
  void aChainLearnsNothingOfObjectsThatItDidNotNeedTheRightTo() {
    List<String> before = chainedContents();

    widgets.put("elsewhere/c", "{}");

    List<String> after = chainedContents();
    assertThat(after.subList(0, 2)).isEqualTo(before.subList(0, 2));
    assertThat(after.get(2)).isNotEqualTo(before.get(2)).isEqualTo(after.get(3));
  }

  @Test
  void aChainThatNeededTheRightToOneNameLearnsNothingOfAnother() {
    Http chained = streaming().withHeader("Skim-Chain", "1");
    Supplier<List<String>> contents =
        () ->
            contentsOf(
                chained.get(widgets.object("a")),
                chained.get(widgets.object("kube-skim-probe")),
                chained.get(widgets.path(), "fieldSelector", "metadata.name=z,metadata.name=a"),
                chained.get(
                    widgets.path(),
                    "fieldSelector",
                    "metadata.name=kube-skim-probe,metadata.name=a"));
    List<String> before = contents.get();

    widgets.put("z", "{}");

    assertThat(contents.get()).isEqualTo(before);
  }

  /** Of one namespace, of one object, of all, and of a probe. */
  private List<String> chainedContents() {
    Http chained = streaming().withHeader("Skim-Chain", "1");
    return contentsOf(
        chained.get(widgets.path("default")),
        chained.get(widgets.object("a")),
        chained.get(widgets.path()),
        chained.get(widgets.path(), "fieldSelector", "metadata.name=kube-skim-probe"));
  }

  private static List<String> contentsOf(Reply... replies) {
    return Stream.of(replies)
        .map(reply -> json(reply.header("Skim-Chain")).get("content").asText())
        .toList();
  }

  @Test
  void sendInitialEventsEndsTheObjectsWithABookmark() {
    try (Watch watch = watch("sendInitialEvents=true&resourceVersionMatch=NotOlderThan")) {
      widgets.put("b", WEB);

      watch.await("MODIFIED b");
      assertThat(watch.events())
          .map(Watch.Event::summary)
          .containsExactly("ADDED a", "ADDED b", "BOOKMARK", "MODIFIED b");
      assertThat(watch.await("BOOKMARK").object().get("metadata"))
          .isEqualTo(
              json(
                  "{'resourceVersion': '103', 'annotations': {'k8s.io/initial-events-end': 'true'}}"));
    }
  }

  @Test
  void aWebSocketCarriesTheSameEvents() {
    try (Watch lines = watch("");
        Watch messages = streaming().watchWebSocket(widgets.path())) {
      widgets.delete("a");

      assertThat(messages.awaitChanges(3)).isEqualTo(lines.awaitChanges(3));
    }
  }

  @Test
  void anObjectIsAddedAsItEntersASelectorAndDeletedAsItLeaves() {
    try (Watch watch = watch("labelSelector=tier%3Dweb")) {
      widgets.put("outside", "{}");
      widgets.put("b", WEB);
      long left = widgets.put("a", "{'metadata': {'labels': {'tier': 'db'}}}");

      Watch.Event deleted = watch.await("DELETED a");
      assertThat(watch.summaries()).containsExactly("ADDED a", "ADDED b", "DELETED a");
      assertThat(deleted.version()).isEqualTo("" + left);
      assertThat(deleted.object().at("/metadata/labels/tier").asText()).isEqualTo("web");
    }
  }

  @ParameterizedTest
  @CsvSource({"widgets, '', 2", "widgets, fields=spec.size, 1", "kept, '', 1"})
  void fieldsAndSkipUnchangedLeaveOutAChangeThatWouldNotShow(String cache, String query, int sent) {
    widgets = caches.only(cache);
    long start = widgets.put("a", "{'spec': {'size': 1}}");
    try (Watch watch = watch(query + "&resourceVersion=" + start)) {
      widgets.put("a", "{'spec': {'size': 1, 'tier': 'web'}}");
      long resized = widgets.put("a", "{'spec': {'size': 2}}");

      watch.await(event -> event.version().equals("" + resized));
      assertThat(watch.summaries()).containsOnly("MODIFIED a").hasSize(sent);
    }
  }

  /** These share a test so that they share the second that they must last. */
  @Test
  void atItsTimeoutAWatchEndsWithWhatItHasYetToBeTold() {
    String quiet = "timeoutSeconds=1&labelSelector=none&resourceVersion=";
    try (Watch plain = watch(quiet + "101");
        Watch movedOn = watch(quiet + "101&allowWatchBookmarks=true");
        Watch current = watch(quiet + "103&allowWatchBookmarks=true");
        Watch ahead = watch(quiet + "104")) {
      assertThat(List.of(plain, movedOn, current, ahead))
          .map(Watch::awaitEnd)
          .containsOnly(Watch.End.CLEAN);

      assertThat(plain.events()).isEmpty();
      assertThat(movedOn.events()).containsExactly(movedOn.await("BOOKMARK"));
      assertThat(movedOn.await("BOOKMARK").version()).isEqualTo("103");
      assertThat(current.events()).isEmpty();
      assertThat(ahead.summaries()).containsExactly("ERROR 410");
    }
  }

  @Test
  void aVersionFromBeforeTheChangeLogGets410() {
    try (Watch watch = watch("resourceVersion=100")) {
      assertEndsWith410(watch);
    }
  }

  @Test
  void aRelistThatFindsTheSameLeavesAWatchOpen() {
    try (Watch watch = watch("resourceVersion=103")) {
      widgets.relist("a", "b");
      widgets.put("c", "{}");

      watch.await("ADDED c");
      assertThat(watch.summaries()).containsExactly("ADDED c");
    }
  }

  @Test
  void aRemovedCrdEndsAWatchWith410() {
    try (Watch watch = watch("resourceVersion=103")) {
      widgets.store().drop(SyncState.ABSENT, "its CRD is gone");

      assertEndsWith410(watch);
    }
  }

  private Watch watch(String encodedQuery) {
    return streaming().watch(widgets.path() + "?" + encodedQuery);
  }

  private static void assertEndsWith410(Watch watch) {
    assertThat(watch.awaitEnd()).isEqualTo(Watch.End.CLEAN);
    assertThat(watch.summaries()).containsExactly("ERROR 410");
  }
}
