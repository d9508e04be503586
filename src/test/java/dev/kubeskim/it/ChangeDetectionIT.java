package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Content ETags, and long polls on them. */
@Order(11)
class ChangeDetectionIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final Skim.Builder replica =
      Skim.on(cluster).resource("widgets", widgets, "drop=status.heartbeat");
  @AutoClose private static final Skim skim = replica.start();

  private final String namespace = cluster.namespace();
  private final String list = widgets.path(namespace);
  private final String sizes = list + "?format=tsv&fields=spec.size&labelSelector=!hidden";

  @Test
  void answersHaveTheSameETagExactlyWhenTheyAreEqualApartFromVersions() {
    Random random = new Random(5);
    List<String> names = List.of("a", "b", "c");
    names.forEach(name -> widgets.create(namespace, name));
    List<String> queries =
        List.of(
            list,
            list + "/a",
            list + "/a?fields=spec.size",
            list + "?labelSelector=hidden",
            list + "?fields=spec.size",
            list + "?fields=spec.size&sortBy=-spec.size&limit=2",
            list + "?fields=spec.size,spec.colour&format=rows",
            list + "?fields=spec.size,spec.colour&format=tsv&fieldSelector=spec.size%3D1",
            sizes);
    Map<String, String> tagOfAnswer = new HashMap<>();
    Map<String, String> answerOfTag = new HashMap<>();

    for (int life = 0; life < 2; life++) {
      try (Skim other = replica.start()) {
        for (int step = 0; step < 40; step++) {
          String version = writeAtRandom(random, names.get(random.nextInt(names.size())));
          for (String query : queries) {
            for (Skim server : List.of(skim, other)) {
              Reply reply = server.api().getCaughtUp(query, "resourceVersion", version).ok();
              String answer = reply.text().replaceAll("\"resourceVersion\":\"\\d+\"", "");
              String tag = reply.header("ETag");
              assertThat(tag).as(query).matches("W/\"[^\"]+\"");
              assertThat(tagOfAnswer.computeIfAbsent(answer, unused -> tag))
                  .as(query)
                  .isEqualTo(tag);
              assertThat(answerOfTag.computeIfAbsent(tag, unused -> answer)).isEqualTo(answer);
            }
          }
        }
      }
    }

    // Many answers differed, and many came back after other writes.
    assertThat(tagOfAnswer.size()).isBetween(100, 80 * queries.size() / 2);
  }

  @Test
  void aMatchingETagGets304WithTheCachesHeaders() {
    resize(1);
    String tag = etag(sizes);

    for (String header : List.of(tag, tag.substring(2), "\"other\", " + tag, "*")) {
      Reply reply = unless(header).get(sizes).expect(304);
      assertThat(reply.bytes()).isEmpty();
      assertThat(reply.header("ETag")).isEqualTo(tag);
      assertThat(reply.header("Skim-Staleness")).isNotNull();
    }
    unless("W/\"other\"").get(sizes).expect(200);
  }

  @Test
  void tablesAndPagesHaveNoETagToWaitOn() {
    widgets.create(namespace, "b");
    resize(1);
    Http table = skim.api().withHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io");

    assertThat(table.get(list).ok().header("ETag")).isNull();
    assertThat(skim.api().get(list, "limit", "1").ok().header("ETag")).isNull();
    assertThat(table.get(list, "waitSeconds", "1").failure(400)).contains("waitSeconds");
    assertThat(unless("W/\"x\"").get(list, "limit", "1", "waitSeconds", "1").failure(400))
        .contains("waitSeconds");
  }

  @Test
  void aPollAnswersAtOnceUnlessItsETagIsCurrent() {
    resize(1);

    skim.api().get(sizes, "waitSeconds", "600").expect(200);
    unless("W/\"other\"").get(sizes, "waitSeconds", "600").expect(200);
    unless(etag(sizes)).get(sizes, "waitSeconds", "1").expect(304);
    assertThat(skim.api().get(sizes, "waitSeconds", "601").failure(400)).contains("600");
  }

  @Test
  void aPollSleepsThroughChangesToOtherFieldsAndObjects() {
    resize(1);
    CompletableFuture<Reply> held = hold(sizes, 1).get(0);

    widgets.patch(namespace, "a", "{'spec': {'colour': 'red'}}");
    widgets.patch(namespace, "a", "{'status': {'heartbeat': 1}}");
    widgets.create(namespace, "b", "{'metadata': {'labels': {'hidden': ''}}, 'spec': {'size': 7}}");
    resize(2);

    assertThat(held.join().expect(200).text()).isEqualTo("2\n");
  }

  @Test
  void aPollOnAnObjectEndsWith404WhenItIsDeleted() {
    resize(1);
    CompletableFuture<Reply> held = hold(list + "/a", 1).get(0);

    widgets.delete(namespace, "a");

    held.join().failure(404);
  }

  @Test
  void identicalPollsShareOneEvaluationAndHoldNoThread() {
    int polls = 200;
    resize(1);
    double before = skim.metric("skim_held_evaluations_total");
    List<CompletableFuture<Reply>> held = hold(sizes, polls);
    assertThat(skim.metric("jvm_threads_live_threads")).isLessThan(polls);
    skim.eventually(
        () -> assertThat(skim.metric("skim_held_evaluations_total")).isEqualTo(before + 1));

    resize(2);

    assertThat(held).allSatisfy(poll -> assertThat(poll.join().text()).isEqualTo("2\n"));
    assertThat(skim.metric("skim_held_evaluations_total")).isEqualTo(before + 2);
  }

  @Test
  void aChangeBetweenA304AndTheNextPollIsNeverMissed() {
    Random random = new Random(5);
    resize(0);
    String tag = etag(sizes);

    for (int size = 1; size <= 100; size++) {
      unless(tag).get(sizes).expect(304);
      int next = size;
      // The change lands before the next poll, or races with it.
      CompletableFuture<Void> write = CompletableFuture.runAsync(() -> resize(next));
      if (random.nextBoolean()) {
        write.join();
      }
      Reply reply = unless(tag).get(sizes, "waitSeconds", "60").expect(200);
      assertThat(reply.text()).isEqualTo(size + "\n");
      tag = reply.header("ETag");
      write.join();
    }
  }

  /** Returns the version of a write that few values are open to, so that answers recur. */
  private String writeAtRandom(Random random, String name) {
    String patch =
        switch (random.nextInt(6)) {
          case 0 ->
              "{'metadata': {'labels': {'hidden': %s}}}".formatted(oneOf(random, "''", "null"));
          case 1 -> "{'status': {'heartbeat': %d}}".formatted(random.nextInt());
          case 2 -> "{'spec': {'colour': %s}}".formatted(oneOf(random, "'1'", "''", "null"));
          default -> "{'spec': {'size': %s}}".formatted(oneOf(random, "1", "'1'", "11", "null"));
        };
    if (random.nextInt(15) == 0) {
      widgets.delete(namespace, name);
      widgets.create(namespace, name);
    }
    return Json.version(widgets.patch(namespace, name, patch));
  }

  private static String oneOf(Random random, String... values) {
    return values[random.nextInt(values.length)];
  }

  /** Creates or changes the object {@code a}, and waits until the cache has it. */
  private void resize(int size) {
    String body = "{'spec': {'size': %d}}".formatted(size);
    Reply patched = cluster.admin().patch(list + "/a", body);
    JsonNode stored =
        patched.status() == 404 ? widgets.create(namespace, "a", body) : patched.json();
    skim.api().getCaughtUp(list, "resourceVersion", Json.version(stored)).ok();
  }

  private static List<CompletableFuture<Reply>> hold(String query, int count) {
    Http polling = unless(etag(query));
    List<CompletableFuture<Reply>> held =
        Stream.generate(() -> polling.getAsync(query, "waitSeconds", "80")).limit(count).toList();
    skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isEqualTo(count));
    return held;
  }

  private static String etag(String query) {
    return skim.api().get(query).ok().header("ETag");
  }

  private static Http unless(String etag) {
    return skim.api().withHeader("If-None-Match", etag);
  }
}
