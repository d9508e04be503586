package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.FakeApiserver.Call.LIST;
import static dev.kubeskim.upstream.FakeApiserver.Call.WATCH;
import static dev.kubeskim.upstream.FakeApiserver.page;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.SyncState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a reflector lists. */
class ListerTest extends ReflectorFixture {
  @Test
  void showsNothingOfAListUntilItsLastPage() {
    source.next(LIST, page(7, "more", "b@6"), page(7, null, "a@5"));

    steps(2);
    assertThat(store.view()).isNull();
    step();

    assertThat(source.calls).endsWith("list v1", "list v1 after more");
    assertThat(objects()).containsExactly("a@5", "b@6");
    assertThat(store.view().version()).isEqualTo(7);
  }

  @Test
  void aListIsAsOldAsItsFirstRequest() {
    source.next(LIST, page(7, "more"), (Runnable) () -> clock.pass(ofSeconds(20)), page(7, null));

    steps(3);

    assertThat(store.status().staleness()).hasSeconds(20);
  }

  @Test
  void listsFromTheWatchCacheOnceThatHasLeftOurVersionBehind() {
    expire();

    runUntil(() -> store.view().version() > 10);

    assertThat(source.calls("list")).containsExactly("list v1 not older than 10 whole");
    assertEqualToEtcd();
  }

  @Test
  void aListFromAWatchCacheThatIsMuteConfirmsNothing() {
    expire();
    source.muteAbove = etcd.version();
    etcd.put("unheard");

    runFor(ofMinutes(1));

    assertThat(objects()).containsExactly("a@5", "b@11");
    assertThat(store.status().staleness()).isGreaterThanOrEqualTo(ofMinutes(1));
  }

  @ParameterizedTest
  @CsvSource({"0, list v1", "504, list v1", "429, list v1 not older than 10 whole"})
  void readsPagesIfTheWatchCacheCannotGiveItsList(int code, String next) {
    expire();
    source.next(LIST, failure(code));

    runUntil(() -> store.view().version() > 10);

    assertThat(source.calls("list")).hasSize(2).endsWith(next);
  }

  @Test
  void pausesAtRandomBeforeAnyListButTheFirst() {
    source.restart();
    assertThat(steps(2)).containsOnly(Duration.ZERO);
    List<Duration> pauses = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      source.next(WATCH, failure(410));
      source.calls.clear();
      runUntil(() -> !source.calls("watch").isEmpty());
      pauses.add(step());
      step();
      assertThat(source.calls("list")).hasSize(1);
    }

    assertThat(pauses).allMatch(pause -> pause.toSeconds() < 5);
    assertThat(pauses.stream().distinct()).hasSizeGreaterThan(10);
  }

  @Test
  void asksFiveMoreTimesForAThrottledPageAndThenListsFromTheStart() {
    source.next(LIST, page(7, "more", "a@5"));
    source.next(LIST, nCopies(6, throttled(2)).toArray());
    steps(2);

    assertThat(steps(5)).containsOnly(ofSeconds(2));
    assertThat(store.resource().counters().errors.sum()).isZero();
    assertCatchesUp();

    assertThat(source.calls("list v1 after more")).hasSize(6);
    assertThat(source.calls).endsWith("list v1");
  }

  @Test
  void forgetsExpiredPagesAndAfterTwoExpiriesReadsOneList() {
    Object ghost = page(7, "more", "ghost@5");
    source.next(LIST, ghost, failure(410), ghost, failure(410));

    assertCatchesUp();

    assertThat(source.calls("list"))
        .containsExactly(
            "list v1", "list v1 after more", "list v1", "list v1 after more", "list v1 whole");
  }

  @Test
  void givesEachListAfterABrokenOneLongerUpToTheApiserversOwnLimit() {
    source.next(LIST, failure(503), failure(0), failure(0));

    steps(8);
    source.next(WATCH, failure(410));
    steps(3);

    assertThat(source.listTimeouts)
        .map(Duration::toSeconds)
        .containsExactly(35L, 35L, 65L, 65L, 35L);
  }

  @Test
  void refusesAListThatHasOneObjectTwice() {
    expire();
    source.next(LIST, page(20, null, "b@11", "b@12"));

    steps(3);

    assertStale("list: the list has one object twice");
    assertThat(objects()).containsExactly("a@5");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aListThatFailsGivesItsPartOfMaxBytesBackToOtherNamespaces(boolean overBudget) {
    cache(List.of("default", "other"), 200);
    source.next(LIST, page(7, "more", "a@5"), overBudget ? page(7, null, "b@6") : failure(400));
    steps(3);
    assertThat(store.status().state()).isEqualTo(SyncState.FAILED);

    reflect(store.resource().stores().get(1));

    assertCatchesUp();
  }

  @Test
  void aListGivesItsTurnBackHoweverItEnds() {
    for (Object end : List.of(page(7, null), failure(500), new IllegalStateException("scripted"))) {
      source.next(LIST, page(7, "more"), end);
      cache(List.of(), 1 << 20);
      steps(3);
    }
    source.next(LIST, page(7, "more"));
    cache(List.of(), 1 << 20);
    steps(2);
    assertThat(turns.free()).isEqualTo(2);

    reflector.close();

    assertThat(turns.free()).isEqualTo(3);
  }

  @Test
  void fourListsRunAtOnceOfWhichOneResourceHasThreeAndTheRestQueue() {
    Turns others = turns.forAnotherResource();
    List<Turns.Turn> asked =
        Stream.of(turns, turns, turns, turns, others, others, others)
            .map(resource -> resource.ask(Runnable::run))
            .toList();
    assertThat(asked)
        .map(turn -> turn.granted().isDone())
        .containsExactly(true, true, true, false, true, false, false);

    asked.get(4).giveBack();
    asked.get(4).giveBack();
    assertThat(asked.get(5).granted()).isCompleted();
    asked.get(0).giveBack();

    assertThat(asked.get(3).granted()).isCompleted();
    assertThat(asked.get(6).granted()).isNotDone();
  }

  @Test
  void waitsForItsTurnWithoutAskingTheApiserverAndLeavesTheQueueWhenAbandoned() {
    List<Turns.Turn> held = Stream.generate(() -> turns.ask(Runnable::run)).limit(3).toList();
    step();
    CompletableFuture<Duration> waiting = reflector.step();
    assertThat(source.answerNext()).isFalse();
    assertThat(reflector.waitsForTurn()).isTrue();

    reflector.abandon();
    held.get(0).giveBack();

    assertThat(waiting).isCompletedExceptionally();
    assertThat(turns.free()).isOne();
    assertCatchesUp();
  }

  private void expire() {
    sync();
    etcd.put("b");
    source.restart();
  }
}
