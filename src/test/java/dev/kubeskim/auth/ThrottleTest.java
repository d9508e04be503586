package dev.kubeskim.auth;

import static dev.kubeskim.auth.Throttle.Admission.ADMITTED;
import static dev.kubeskim.auth.Throttle.Admission.TOO_MANY_REFUSED;
import static dev.kubeskim.auth.Throttle.Admission.TOO_MANY_WAITING;
import static dev.kubeskim.auth.Throttle.BURST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.auth.Throttle.Admission;
import dev.kubeskim.auth.Throttle.Result;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private static final int USUAL = WaitingRoom.bytesFor(1300);

  private final AtomicLong now = new AtomicLong();
  private final Map<Long, Runnable> timers = new HashMap<>();
  private final WaitingRoom room =
      new WaitingRoom(pause -> task -> timers.put(now.get() + pause.toNanos(), task));
  private final Throttle throttle = new Throttle(now::get, room);

  @Test
  void aGoodCrowdWaitsItsTurnAlthoughAFewAmongItAreBad() {
    List<CompletableFuture<Admission>> crowd = arrive(1000);
    assertThat(crowd).filteredOn(CompletableFuture::isDone).hasSize(BURST);

    assertThat(review(crowd, i -> i % 25 != 0)).containsOnly(ADMITTED);
  }

  @Test
  void ofABadCrowdOnlyTheBurstIsReviewed() {
    List<Admission> admissions = review(arrive(1000), i -> false);

    assertThat(admissions.subList(0, BURST)).containsOnly(ADMITTED);
    assertThat(admissions.subList(BURST, 1000)).containsOnly(TOO_MANY_REFUSED);
  }

  @Test
  void goodTokensAmongGuessesBuyNoMoreGuesses() {
    long guesses = 0;
    for (int round = 0; round < 20; round++) {
      List<Admission> admissions = review(arrive(200), i -> i % 2 == 0);
      for (int i = 1; i < admissions.size(); i += 2) {
        guesses += admissions.get(i) == ADMITTED ? 1 : 0;
      }
    }

    assertThat(guesses).isBetween(BURST / 2L, (long) BURST);
  }

  @Test
  void theWaitIsBoundedInNumberAndInTime() {
    List<CompletableFuture<Admission>> crowd = arrive(BURST + Throttle.MAX_WAITING);
    CompletableFuture<Admission> last = crowd.get(crowd.size() - 1);
    assertThat(last).isNotDone();
    assertThat(throttle.acquire(USUAL)).isCompletedWithValue(TOO_MANY_WAITING);

    pass(Throttle.MAX_WAIT);

    assertThat(last).isCompletedWithValue(TOO_MANY_WAITING);
  }

  @Test
  void aLaterWaiterGetsItsWholeTimeAndNoMore() {
    arrive(BURST + 1);
    pass(Duration.ofSeconds(10));
    CompletableFuture<Admission> later = throttle.acquire(USUAL);

    pass(Throttle.MAX_WAIT.minusSeconds(10));
    assertThat(later).isNotDone();
    pass(Duration.ofSeconds(10));
    assertThat(later).isCompletedWithValue(TOO_MANY_WAITING);
  }

  @Test
  void allThrottlesShareOneTotalOfBytes() {
    Throttle other = new Throttle(now::get, room);
    arrive(BURST);
    arrive(other, BURST, USUAL);
    int large = WaitingRoom.bytesFor(32_000);

    assertThat(arrive(throttle, 1000, large))
        .filteredOn(admission -> !admission.isDone())
        .hasSize(WaitingRoom.MAX_BYTES / large);
    assertThat(other.acquire(large)).isCompletedWithValue(TOO_MANY_WAITING);
    throttle.release(Result.PASSED);
    assertThat(other.acquire(large)).isNotDone();
  }

  private void pass(Duration time) {
    Runnable due = timers.remove(now.addAndGet(time.toNanos()));
    if (due != null) {
      due.run();
    }
  }

  private List<CompletableFuture<Admission>> arrive(int count) {
    return arrive(throttle, count, USUAL);
  }

  private static List<CompletableFuture<Admission>> arrive(Throttle at, int count, int bytes) {
    return Stream.generate(() -> at.acquire(bytes)).limit(count).toList();
  }

  /** Ends the admitted reviews in order. One that is still waiting at its turn gives null. */
  private List<Admission> review(List<CompletableFuture<Admission>> crowd, IntPredicate passes) {
    for (int i = 0; i < crowd.size(); i++) {
      if (crowd.get(i).getNow(null) == ADMITTED) {
        throttle.release(passes.test(i) ? Result.PASSED : Result.REFUSED);
      }
    }
    return crowd.stream().map(admission -> admission.getNow(null)).toList();
  }
}
