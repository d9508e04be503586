package dev.kubeskim.handler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.handler.Rounds.Member;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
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
    List<Member> few = streams(10);

    wake(few);
    wakeDuringTheRound(few);
    pass(0);

    assertThat(turns).hasSize(20);
  }

  @Test
  void aStreamThatIsWokenTwiceBeforeItsTurnHasOne() {
    List<Member> one = streams(1);

    wake(one);
    wake(one);
    pass(0);

    assertThat(turns).hasSize(1);
  }

  @Test
  void aCrowdNeverWaitsWhileEachWriteIsSentBeforeTheNext() {
    List<Member> crowd = streams(5000);
    for (int write = 1; write <= 3; write++) {
      wake(crowd);
      pass(0);

      assertThat(turns).hasSize(5000 * write);
    }
  }

  @Test
  void aWriteThatIsStillWakingACrowdWhenItsRoundBeginsCausesNoPause() {
    List<Member> first = streams(500);
    List<Member> rest = streams(500);
    for (int write = 1; write <= 3; write++) {
      wake(first);
      wakeDuringTheRound(rest);
      pass(0);

      assertThat(turns).hasSize(1000 * write);
    }
  }

  @Test
  void aCrowdThatIsWokenAgainDuringItsRoundWaitsATenthOfASecondAtMost() {
    List<Member> crowd = streams(5000);
    List<Member> newcomer = streams(1);
    wake(crowd);
    wakeDuringTheRound(crowd);
    wakeDuringTheRound(newcomer);
    pass(0);
    assertThat(turns).hasSize(5000);

    pass(99);
    assertThat(turns).hasSize(5000);
    pass(1);
    assertThat(turns).hasSize(10_001);

    wake(crowd);
    wakeDuringTheRound(newcomer);
    pass(0);
    assertThat(turns).hasSize(15_002);
  }

  @Test
  void aStreamWithABacklogDoesNotWaitForTheNextRound() {
    List<Member> crowd = streams(1000);
    wake(crowd);
    wakeDuringTheRound(crowd);
    pass(0);

    rounds.soon(() -> rounds.soon(() -> turns.add("backlog")));
    pass(0);

    assertThat(turns).hasSize(1001).endsWith("backlog");
  }

  @Test
  void otherWorkOfTheLoopDoesNotQueueBehindACrowd() {
    rounds.member(() -> channel.eventLoop().execute(() -> turns.add("chunk"))).wake();
    wake(streams(1000));
    pass(0);

    assertThat(turns).hasSize(1001).startsWith("chunk");
  }

  private List<Member> streams(int count) {
    return Stream.generate(() -> rounds.member(() -> turns.add("stream"))).limit(count).toList();
  }

  private static void wake(List<Member> streams) {
    streams.forEach(Member::wake);
  }

  private void wakeDuringTheRound(List<Member> streams) {
    rounds.member(() -> wake(streams)).wake();
  }

  private void pass(long millis) {
    channel.advanceTimeBy(millis, TimeUnit.MILLISECONDS);
    channel.runPendingTasks();
    // The tasks that a timer has left.
    channel.runPendingTasks();
  }
}
