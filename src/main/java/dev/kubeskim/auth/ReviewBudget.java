package dev.kubeskim.auth;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.meta.StatusException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How many {@link BulkReviews} may be made, and how many at a time. */
final class ReviewBudget {
  static final int AT_ONCE = 16;

  /** In this time a user may cause the limit's number of reviews. */
  static final Duration PERIOD = Duration.ofSeconds(10);

  /** All users together may cause this many times as many, and so many may wait their turn. */
  private static final int SHARES = 3;

  private record Turn(long since, Supplier<CompletableFuture<?>> take, Runnable giveUp) {}

  private final int limit;
  private final Ticker clock;
  private final Queue<Turn> waiting = new ArrayDeque<>();
  private int running;

  /** In the present period. It has no more entries than there were reviews. */
  private final Map<String, Integer> spentByUser = new HashMap<>();

  private long spent;
  private long periodBegan;

  ReviewBudget(int limit, Ticker clock) {
    this.limit = limit;
    this.clock = clock;
    this.periodBegan = clock.read();
  }

  /**
   * Takes so many reviews out of the budget, or takes none and throws a refusal. Nobody may have
   * more than it leaves for the others, so those who need many never lock out one who needs few.
   */
  synchronized void spend(String user, int reviews) {
    if (reviews == 0) {
      return;
    }
    if (clock.read() - periodBegan >= PERIOD.toNanos()) {
      periodBegan = clock.read();
      spentByUser.clear();
      spent = 0;
    }
    int own = spentByUser.getOrDefault(user, 0) + reviews;
    if (own > limit) {
      throw overLimit(limit, "one user");
    }
    long ofAll = (long) SHARES * limit;
    if (own > ofAll - Math.max(spent, waiting.size()) - reviews) {
      throw overLimit(ofAll, "all users");
    }
    spentByUser.put(user, own);
    spent += reviews;
  }

  private static StatusException overLimit(long reviews, String whom) {
    return StatusException.overLimit(
        "over the limit of %s access reviews in %ss for %s (skim.limits.reviews)"
            .formatted(reviews, PERIOD.toSeconds(), whom));
  }

  /** Makes the review when its turn comes, unless that is later than anybody would wait. */
  <T> CompletableFuture<Verdict<T>> inTurn(Supplier<CompletableFuture<Verdict<T>>> review) {
    CompletableFuture<Verdict<T>> verdict = new CompletableFuture<>();
    Supplier<CompletableFuture<?>> take =
        () ->
            CompletableFuture.completedFuture(review)
                .thenCompose(Supplier::get)
                .thenApply(verdict::complete)
                .exceptionally(verdict::completeExceptionally);
    Verdict<T> tooLate =
        new Verdict.Refused<>(
            Decision.Outcome.UNAVAILABLE, "the apiserver is too slow to review access");
    synchronized (this) {
      waiting.add(new Turn(clock.read(), take, () -> verdict.complete(tooLate)));
    }
    startNext();
    return verdict;
  }

  /**
   * A loop, since thousands may end at once, and would overflow the stack if each began the next.
   */
  private void startNext() {
    for (Turn turn = next(); turn != null; turn = next()) {
      if (clock.read() - turn.since() > Throttle.MAX_WAIT.toNanos()) {
        turn.giveUp().run();
        ended();
        continue;
      }
      CompletableFuture<?> made = turn.take().get();
      if (made.isDone()) {
        ended();
      } else {
        CompletableFuture<?> unused = made.thenRun(this::ended).thenRun(this::startNext);
      }
    }
  }

  private synchronized @Nullable Turn next() {
    if (running == AT_ONCE || waiting.isEmpty()) {
      return null;
    }
    running++;
    return waiting.remove();
  }

  private synchronized void ended() {
    running--;
  }
}
