package dev.kubeskim.upstream;

import static dev.kubeskim.testbed.Eventually.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class ReflectorThreadsTest {
  @Test
  void tasksThatComeOneByOneRunOnOneThread() {
    ReflectorThreads threads = new ReflectorThreads("test", 3);
    Thread first = CompletableFuture.supplyAsync(Thread::currentThread, threads).join();

    for (int i = 0; i < 3; i++) {
      eventually(() -> assertThat(first.getState()).isEqualTo(Thread.State.WAITING));
      assertThat(CompletableFuture.supplyAsync(Thread::currentThread, threads).join())
          .isSameAs(first);
    }
    TaskQueue.stop(threads);
  }

  @Test
  void longTasksTakeEveryThreadButNoMoreAndNoneIsLost() throws InterruptedException {
    ReflectorThreads threads = new ReflectorThreads("test", 3);
    Set<Thread> used = ConcurrentHashMap.newKeySet();
    CountDownLatch threeBegun = new CountDownLatch(3);
    CountDownLatch allEnded = new CountDownLatch(10);
    CompletableFuture<Void> mayEnd = new CompletableFuture<>();

    for (int i = 0; i < 10; i++) {
      threads.execute(
          () -> {
            used.add(Thread.currentThread());
            threeBegun.countDown();
            mayEnd.join();
            allEnded.countDown();
          });
    }
    assertThat(threeBegun.await(30, SECONDS)).isTrue();
    mayEnd.complete(null);

    assertThat(allEnded.await(30, SECONDS)).isTrue();
    assertThat(used).hasSize(3);
    TaskQueue.stop(threads);
    assertThat(threads.isTerminated()).isTrue();
  }
}
