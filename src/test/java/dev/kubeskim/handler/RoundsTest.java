package dev.kubeskim.handler;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RoundsTest {
  private final EmbeddedChannel channel = new EmbeddedChannel();
  private final Rounds rounds = new Rounds(channel.eventLoop());
  private final List<String> turns = new ArrayList<>();

  @BeforeEach
  void stopTheClock() {
    channel.freezeTime();
  }

  @Test
  void aFewStreamsNeverWait() {
    for (int write = 1; write <= 3; write++) {
      wake(10);
      pass(0);

      assertThat(turns).hasSize(10 * write);
    }
  }

  @Test
  void aCrowdGoesAtOnceAndThenAtMostATenthOfASecondLater() {
    wake(5000);
    pass(0);
    assertThat(turns).hasSize(5000);

    wake(1);
    pass(99);
    assertThat(turns).hasSize(5000);
    pass(1);
    assertThat(turns).hasSize(5001);

    wake(1);
    pass(0);
    assertThat(turns).hasSize(5002);
  }

  @Test
  void aStreamWithABacklogDoesNotWaitForTheNextRound() {
    wake(1000);
    pass(0);

    rounds.soon(() -> rounds.soon(() -> turns.add("backlog")));
    pass(0);

    assertThat(turns).endsWith("backlog");
  }

  @Test
  void otherWorkOfTheLoopDoesNotQueueBehindACrowd() {
    rounds.inNextRound(() -> channel.eventLoop().execute(() -> turns.add("chunk")));
    wake(1000);
    pass(0);

    assertThat(turns).hasSize(1001).startsWith("chunk");
  }

  private void wake(int streams) {
    for (int i = 0; i < streams; i++) {
      rounds.inNextRound(() -> turns.add("stream"));
    }
  }

  private void pass(long millis) {
    channel.advanceTimeBy(millis, TimeUnit.MILLISECONDS);
    channel.runPendingTasks();
    // The tasks that a timer has left.
    channel.runPendingTasks();
  }
}
