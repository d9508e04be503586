package dev.kubeskim.api;

import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.nullValue;
import static org.hamcrest.Matchers.startsWith;

import dev.kubeskim.cache.SyncState;
import dev.kubeskim.query.Cost;
import dev.kubeskim.response.Workers;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Watch;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A cache that is not in step never looks empty or current. The heartbeat is 30 s. */
@QuarkusTest
class SyncStatesTest {
  @Inject Caches caches;
  @Inject FakeClock clock;
  @Inject Workers workers;

  @ParameterizedTest
  @CsvSource({"SYNCING, 503, 1", "FAILED, 503,", "ABSENT, 404,"})
  void withNothingToServeEveryReadGivesTheCause(SyncState state, int code, String retryAfter) {
    Feed undiscovered = caches.onlyUnsynced("widgets");
    Feed dropped = caches.add("nodes").sync();

    for (Feed feed : List.of(undiscovered, dropped)) {
      feed.store().drop(state, "the cause");
      for (Response read :
          List.of(get(feed.path()), get(feed.object("a")), get(feed.path(), "watch=true"))) {
        assertThat(failure(code, read)).endsWith("the cause");
        assertThat(read.header("Retry-After")).isEqualTo(retryAfter);
      }
    }
  }

  @Test
  void aCacheIsSyncingUntilItsFirstList() {
    Feed widgets = caches.onlyUnsynced("widgets").discover();

    Response early = get(widgets.path());
    widgets.sync();

    assertThat(failure(503, early)).contains("syncing");
    assertThat(early.header("Retry-After")).isEqualTo("1");
    assertThat(names(get(widgets.path()))).isEmpty();
  }

  @Test
  void anUnconfirmedCacheIsServedWithAWarning() {
    Feed widgets = caches.only("widgets");

    clock.passSeconds(35);
    ok(get(widgets.path())).then().header("Skim-Staleness", "35").header("Warning", nullValue());
    clock.passSeconds(1);
    ok(get(widgets.path()))
        .then()
        .header("Skim-Staleness", "36")
        .header("Warning", startsWith("299 - \"kube-skim is out of contact"));
    widgets.store().sync().confirm(Duration.ZERO);
    ok(get(widgets.path())).then().header("Skim-Staleness", "0").header("Warning", nullValue());
  }

  @Test
  void aReadThatWaitedForAWorkerIsAsStaleAsTheViewThatItRead() {
    Feed widgets = caches.only("widgets");
    widgets.put("a", Map.of("spec", "x".repeat(400_000)));
    // The lane is left with room for one read, so it is full once that read is waiting.
    List<Runnable> blockers = new ArrayList<>();
    Semaphore running = new Semaphore(0);
    try {
      while (hasRoom()) {
        blockers.add(workers.execute(Cost.LOW, () -> block(running)));
        running.acquireUninterruptibly(blockers.size() <= Workers.THREADS ? 1 : 0);
      }
      blockers.remove(blockers.size() - 1).run();
      CompletableFuture<Reply> read = streaming().getAsync(widgets.path(), "sortBy", "spec");
      Eventually.await().until(() -> !hasRoom());

      clock.passSeconds(20);
      widgets.put("b", "{}");
      widgets.store().sync().confirm(Duration.ZERO);
      blockers.forEach(Runnable::run);

      assertThat(read.join().names()).containsExactly("a");
      assertThat(read.join().header("Skim-Staleness")).isEqualTo("20");
    } finally {
      blockers.forEach(Runnable::run);
    }
  }

  private boolean hasRoom() {
    return catchThrowable(() -> workers.checkRoom(Cost.LOW)) == null;
  }

  private static void block(Semaphore running) {
    running.release();
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
    }
  }

  @Test
  void aKnownFailureIsWarnedOfAtOnceAndOnA404Too() {
    Feed widgets = caches.only("widgets");
    widgets.put("a", "{}");

    widgets.store().sync().fail(SyncState.FAILED, "the cause");

    ok(get(widgets.object("a"))).then().header("Warning", containsString("the cause"));
    get(widgets.object("b")).then().statusCode(404).header("Warning", containsString("the cause"));
  }

  @Test
  void maxStalenessSecondsRefusesAStalerAnswer() {
    Feed widgets = caches.only("widgets");

    clock.passSeconds(35);
    ok(get(widgets.path(), "maxStalenessSeconds=35"));
    clock.passSeconds(1);
    Response refused = get(widgets.path(), "maxStalenessSeconds=35");

    assertThat(failure(503, refused)).contains("36s ago", "maxStalenessSeconds");
    assertThat(refused.header("Retry-After")).isNull();
  }

  @Test
  void maxStalenessSecondsEndsAWatchAndAHeldRequest() {
    Feed widgets = caches.only("widgets");
    CompletableFuture<Reply> held =
        streaming()
            .withHeader("If-None-Match", get(widgets.path()).header("ETag"))
            .getAsync(widgets.path(), "waitSeconds", "60", "maxStalenessSeconds", "35");
    try (Watch watch = streaming().watch(widgets.path(), "maxStalenessSeconds", "35")) {
      widgets.awaitHeldRequest();

      clock.passSeconds(36);

      assertThat(held.join().failure(503)).contains("maxStalenessSeconds");
      assertThat(watch.awaitEnd()).isEqualTo(Watch.End.CLEAN);
      assertThat(watch.summaries()).containsExactly("ERROR 503");
    }
  }
}
