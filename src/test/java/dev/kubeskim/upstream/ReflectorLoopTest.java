package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.FakeApiserver.Call.LIST;
import static dev.kubeskim.upstream.FakeApiserver.Call.VERSION;
import static dev.kubeskim.upstream.FakeApiserver.page;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.SyncState;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A reflector on shared threads, as its store's writer. */
class ReflectorLoopTest extends ReflectorFixture {
  private final FakeThreads threads = new FakeThreads(clock);
  private final TaskQueue tasks = new TaskQueue(threads);
  private final ReflectorLoop loop = new ReflectorLoop(store, tasks, () -> {});
  private final List<String> done = new ArrayList<>();

  @BeforeEach
  void start() {
    loop.start(() -> reflector);
    threads.work();
  }

  @Test
  void aTaskRunsWhileAWatchIsOpenAndLeavesItOpen() {
    answer(3);

    store.writer().execute(() -> done.add("task"));
    threads.work();

    assertThat(done).containsExactly("task");
    answer(1);
    assertThat(source.calls).containsExactly("discover", "list v1", "watch from 10 for 30");
  }

  @Test
  void aRestartGivesUpAListBeforeItsTaskAndThenListsAnew() {
    source.next(LIST, page(7, "more", "ghost@5"));
    answer(3);

    store.writer().restart(() -> done.add(turns.free() + " turns free"));
    answer(3);

    assertThat(done).containsExactly("3 turns free");
    assertThat(source.calls).containsExactly("discover", "list v1", "discover", "list v1");
    assertEqualToEtcd();
    assertThat(loop.isStuck()).isFalse();
  }

  @Test
  void aRestartThatEmptiesTheStoreEndsAPauseAndLeadsToOneList() {
    answer(3);
    store.writer().restart(() -> {});
    source.next(VERSION, failure(503));
    answer(1);
    assertThat(threads.timersSet()).isOne();
    source.calls.clear();

    store.writer().restart(() -> store.drop(SyncState.FAILED, "evicted"));
    store.writer().restart(() -> {});
    answer(4);

    assertThat(threads.timersSet()).isZero();
    assertThat(source.calls).containsExactly("discover", "list v1", "watch from 10 for 30");
  }

  @Test
  void aStopInAPauseLeavesNoTimerAndRunsNoLaterTask() {
    source.next(VERSION, failure(503));
    answer(1);
    assertThat(threads.timersSet()).isOne();

    loop.stop();
    loop.restart(() -> done.add("late"));
    threads.work();

    assertThat(threads.timersSet()).isZero();
    assertThat(done).isEmpty();
    assertThat(store.writer()).isNull();
  }

  @Test
  void aStopInAWatchLeavesNoCallAndEmptiesTheStore() {
    answer(3);

    loop.stop();
    threads.work();

    assertThat(source.answerNext()).isFalse();
    assertThat(store.view()).isNull();
  }

  @Test
  void toQueueBehindOtherListsIsNotToBeStuck() {
    List<Turns.Turn> held = Stream.generate(() -> turns.ask(Runnable::run)).limit(3).toList();
    answer(2);

    clock.pass(ofMinutes(6));
    assertThat(loop.isStuck()).isFalse();

    // The fake source notes no activity, as a real one that hung would not.
    held.get(0).giveBack();
    assertThat(loop.isStuck()).isTrue();
  }

  @Test
  void anErrorEndsTheReflectorAndShowsAtOnce() {
    Runnable overflow =
        () -> {
          throw new StackOverflowError("scripted");
        };
    source.next(LIST, overflow);

    answer(3);

    assertThat(loop.isStuck()).isTrue();
    assertThat(turns.free()).isEqualTo(3);
  }

  @Test
  void aBusyQueueLetsAnotherHaveTheThread() {
    for (int i = 0; i < 1000; i++) {
      tasks.execute(() -> done.add("busy"));
    }
    new TaskQueue(threads).execute(() -> done.add("other"));

    threads.work();

    assertThat(done).hasSize(1001);
    assertThat(done.indexOf("other")).isLessThan(20);
  }

  /** Has the apiserver answer so many calls, each in a task of the store's. */
  private void answer(int calls) {
    threads.work();
    for (int i = 0; i < calls; i++) {
      tasks.execute(source::answerNext);
      threads.work();
    }
  }
}
