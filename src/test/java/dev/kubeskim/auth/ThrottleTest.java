package dev.kubeskim.auth;

import static dev.kubeskim.auth.Throttle.Admission.ADMITTED;
import static dev.kubeskim.auth.Throttle.Admission.TOO_MANY_FAILED;
import static dev.kubeskim.auth.Throttle.Admission.TOO_MANY_WAITING;
import static dev.kubeskim.auth.Throttle.BURST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.auth.Throttle.Admission;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private final AtomicLong now = new AtomicLong();
  private final Throttle throttle = new Throttle(now::get);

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
    assertThat(admissions.subList(BURST, 1000)).containsOnly(TOO_MANY_FAILED);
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
    assertThat(throttle.acquire()).isCompletedWithValue(TOO_MANY_WAITING);

    now.addAndGet(Throttle.MAX_WAIT.toNanos());
    throttle.release(true);

    assertThat(last).isCompletedWithValue(TOO_MANY_WAITING);
  }

  private List<CompletableFuture<Admission>> arrive(int count) {
    return Stream.generate(throttle::acquire).limit(count).toList();
  }

  /** Ends the admitted reviews in order. One that is still waiting at its turn gives null. */
  private List<Admission> review(List<CompletableFuture<Admission>> crowd, IntPredicate passes) {
    for (int i = 0; i < crowd.size(); i++) {
      if (crowd.get(i).getNow(null) == ADMITTED) {
        throttle.release(passes.test(i));
      }
    }
    return crowd.stream().map(admission -> admission.getNow(null)).toList();
  }
}
