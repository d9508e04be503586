package dev.kubeskim.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.auth.Reviewer.User;
import dev.kubeskim.meta.ResourceAttributes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BulkReviewsTest {
  private static final int LIMIT = 5000;
  private static final Duration TTL = Duration.ofSeconds(10);
  private static final Verdict<User> DENIED = new Verdict.Refused<>(Decision.Outcome.DENIED, "");
  private static final Verdict<User> FAILED =
      new Verdict.Refused<>(Decision.Outcome.UNAVAILABLE, "down");
  private static final Verdict<User> GRANTED =
      new Verdict.Granted<>(user("any"), Duration.ofDays(1));

  private final AtomicLong now = new AtomicLong();
  private final Queue<CompletableFuture<Verdict<User>>> underWay = new ArrayDeque<>();
  private final BulkReviews reviews =
      new BulkReviews(
          (user, action) -> {
            CompletableFuture<Verdict<User>> review = new CompletableFuture<>();
            underWay.add(review);
            return review;
          },
          new ReviewBudget(LIMIT, now::get),
          new ReviewCache<>(TTL, Duration.ofMinutes(1), now::get),
          TTL);

  @Test
  void fewAreMadeAtATimeAndEachOnce() {
    CompletableFuture<Caller.Rights> first = ask("a", 0, 100);
    CompletableFuture<Caller.Rights> second = ask("a", 0, 100);

    assertThat(underWay).hasSize(ReviewBudget.AT_ONCE);
    underWay.remove().complete(GRANTED);
    assertThat(underWay).hasSize(ReviewBudget.AT_ONCE);
    assertThat(answerAll(DENIED)).isEqualTo(99);
    assertThat(List.of(first, second, ask("a", 0, 100)))
        .allSatisfy(rights -> assertThat(rights.join().allowed().stream()).containsExactly(0));
    assertThat(underWay).isEmpty();
  }

  @Test
  void theBudgetIsSpentWhollyOrNotAtAllAndComesBack() {
    settle("a", 0, LIMIT - 1);
    assertThatThrownBy(() -> ask("a", LIMIT, 2).join()).hasMessageContaining("for one user");
    settle("a", 0, LIMIT);
    settle("b", 0, LIMIT);
    assertThatThrownBy(() -> ask("c", 0, LIMIT / 2 + 1).join())
        .hasMessageContaining("for all users");
    assertThat(underWay).isEmpty();
    settle("c", 0, LIMIT / 2);
    assertThatThrownBy(() -> ask("c", LIMIT, 1).join()).hasMessageContaining("for all users");
    assertThat(settle("needs few", 0, 100).allowed().isEmpty()).isTrue();

    pass(ReviewBudget.PERIOD);
    assertThat(settle("a", 0, LIMIT).allowed().isEmpty()).isTrue();
  }

  @Test
  void aReviewThatCannotBeMadeFailsTheRequestAndStopsItsOthers() {
    CompletableFuture<Caller.Rights> rights = ask("a", 0, LIMIT);

    underWay.remove().complete(FAILED);

    assertThat(answerAll(DENIED)).isEqualTo(ReviewBudget.AT_ONCE - 1);
    assertThatThrownBy(rights::join).hasMessageContaining("down");
  }

  @Test
  void aSlowApiserverGetsNoLongerQueue() {
    CompletableFuture<Caller.Rights> rights = ask("a", 0, LIMIT);
    CompletableFuture<Caller.Rights> unused = ask("b", 0, LIMIT);

    pass(Throttle.MAX_WAIT.plusSeconds(1));

    assertThatThrownBy(() -> ask("c", 0, LIMIT).join()).hasMessageContaining("for all users");
    assertThat(answerAll(DENIED)).isEqualTo(ReviewBudget.AT_ONCE);
    assertThatThrownBy(rights::join).hasMessageContaining("too slow");
  }

  @Test
  void anOpenRequestIsDueWithItsOldestGrantAndInAnOutageAfterItsTry() {
    CompletableFuture<Caller.Rights> first = ask("a", 0, 1);
    answerAll(GRANTED);
    assertThat(first.join().dueIn()).isEqualTo(TTL);
    pass(Duration.ofSeconds(7));
    assertThat(settle("a", 0, 2).dueIn()).hasSeconds(3);

    assertThat(inOutageAfter(3).dueIn()).isEqualTo(TTL);
    assertThat(inOutageAfter(56).dueIn()).as("the rest of the grace").hasSeconds(4);
  }

  @Test
  void anOutageDoesNotUseUpTheBudgetOfOneWhoIsInItsGrace() {
    CompletableFuture<Caller.Rights> unused = ask("a", 0, LIMIT);
    answerAll(GRANTED);
    pass(TTL);

    for (int second = 0; second < 5; second++) {
      CompletableFuture<Caller.Rights> rights = ask("a", 0, LIMIT);
      assertThat(answerAll(FAILED)).isEqualTo(ReviewBudget.AT_ONCE);
      assertThat(rights.join().allowed().cardinality()).isEqualTo(LIMIT);
      pass(Duration.ofSeconds(1));
    }
  }

  private Caller.Rights inOutageAfter(int seconds) {
    pass(Duration.ofSeconds(seconds));
    CompletableFuture<Caller.Rights> rights = ask("a", 0, 1);
    answerAll(FAILED);
    return rights.join();
  }

  private CompletableFuture<Caller.Rights> ask(String user, int from, int count) {
    return reviews.review(
        user(user),
        IntStream.range(from, from + count)
            .mapToObj(i -> new ResourceAttributes("list", "g", "v1", "r", "", "n" + i, ""))
            .toList());
  }

  @CanIgnoreReturnValue
  private Caller.Rights settle(String user, int from, int count) {
    CompletableFuture<Caller.Rights> rights = ask(user, from, count);
    answerAll(DENIED);
    return rights.join();
  }

  @CanIgnoreReturnValue
  private int answerAll(Verdict<User> verdict) {
    int made = 0;
    for (; !underWay.isEmpty(); made++) {
      underWay.remove().complete(verdict);
    }
    return made;
  }

  private void pass(Duration time) {
    now.addAndGet(time.toNanos());
  }

  private static User user(String name) {
    return new User(name, "", List.of(), "null");
  }
}
