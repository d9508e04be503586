package dev.kubeskim.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemosTest {
  private static final int MIB = 1 << 20;

  private record Value(int heapBytes) implements Memos.Weighed {}

  private record Name(String text) implements Memos.Topic<Integer, Value> {}

  /** Clients have 24 MiB, so memos have 6. */
  private final ClientMemory clients = new ClientMemory(new MemoryBudget(64 * MIB, 0));

  private long objectBytes = 100 * MIB;
  private final Memos memos = new Memos(clients, () -> objectBytes);

  @Test
  void equalTopicsShareTheirEntries() {
    memo("a").offer(1, new Value(100));

    assertThat(memo("a").get(1)).isEqualTo(new Value(100));
    assertThat(memo("b").get(1)).isNull();
  }

  @Test
  void aReplacedEntryIsNoLongerCounted() {
    memo("a").offer(1, new Value(5000));
    long used = memos.used();

    memo("a").offer(1, new Value(1000));

    assertThat(memos.used()).isEqualTo(used - 4000);
  }

  @Test
  void oneMemoLeavesRoomForOthersAndAllStayWithinAQuarterOfTheClientsShare() {
    assertThat(fill("a")).isEqualTo(4);
    assertThat(fill("b")).isEqualTo(1);
    assertThat(memos.used()).isBetween(5L * MIB, 6L * MIB);
  }

  @Test
  void theyTakeNoMoreThanTheObjectsDo() {
    objectBytes = 3 * MIB;

    assertThat(fill("a") + fill("b")).isEqualTo(2);
  }

  @Test
  void onlyAMemoThatHasBeenIdleMakesWay() {
    fill("idle");
    fill("busy");
    for (int second = 0; second <= Memos.PROTECTED_SECONDS; second++) {
      assertThat(fill("new")).isZero();
      memo("busy");
      memos.age();
    }
    memo("busy");

    assertThat(fill("new")).isEqualTo(4);
    assertThat(memo("busy").isEmpty()).isFalse();
    assertThat(memo("idle").isEmpty()).isTrue();
  }

  @Test
  void theyGiveBackWhatClientsNeedEvenWhileAReaderHasThem() {
    Memos.Memo<Integer, Value> held = memo("a");
    fill("a");

    clients.add(22 * MIB);
    memos.dropExcess();
    held.offer(9, new Value(1));

    assertThat(memos.used()).isZero();
    assertThat(held.isEmpty()).isTrue();
  }

  @Test
  void oldViewsComeFirstToo() {
    clients.loan().set(24 * MIB);

    assertThat(fill("a")).isZero();
    assertThat(memos.used()).isZero();
  }

  @Test
  void evenABusyMemoIsBegunAnew() {
    fill("a");
    for (int second = 0; second < Memos.LIFETIME_SECONDS; second++) {
      assertThat(memo("a").isEmpty()).isFalse();
      memos.age();
    }

    assertThat(memos.used()).isZero();
  }

  @Test
  void topicsWithNothingInThemAreBoundedToo() {
    for (int i = 0; i < 2000; i++) {
      memo(i + "x".repeat(1000));
    }

    assertThat(memos.used()).isBetween(5L * MIB, 6L * MIB);
  }

  /** Offers ten entries of a MiB, and says how many it has kept. */
  @CanIgnoreReturnValue
  private long fill(String topic) {
    Memos.Memo<Integer, Value> memo = memo(topic);
    IntStream.range(0, 10).forEach(key -> memo.offer(key, new Value(MIB)));
    return IntStream.range(0, 10).filter(key -> memo.get(key) != null).count();
  }

  @CanIgnoreReturnValue
  private Memos.Memo<Integer, Value> memo(String topic) {
    return memos.of(new Name(topic));
  }
}
