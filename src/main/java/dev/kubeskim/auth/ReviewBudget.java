package dev.kubeskim.auth;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.meta.StatusException;
import java.time.Duration;
import java.util.ArrayDeque;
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
  static final int USERS = 2;

  private record Turn(long since, Supplier<CompletableFuture<?>> take, Runnable giveUp) {}

  private final int limit;
  private final Ticker clock;
  private final Bucket ofAll;
  private final Cache<String, Bucket> byUser;
  private final Queue<Turn> waiting = new ArrayDeque<>();
  private int running;

  ReviewBudget(int limit, Ticker clock) {
    this.limit = limit;
    this.clock = clock;
    this.ofAll = new Bucket((double) USERS * limit);
    this.byUser =
        Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterAccess(PERIOD)
            .ticker(clock)
            .executor(Runnable::run)
            .build();
  }

  /** Takes so many reviews out of the budget, or takes none and throws a refusal. */
  synchronized void spend(String user, int reviews) {
    if (reviews == 0) {
      return;
    }
    Bucket own = byUser.get(user, name -> new Bucket(limit));
    if (!own.has(reviews)) {
      throw overLimit(
          "of %s access reviews in %ss for one user".formatted(limit, PERIOD.toSeconds()));
    }
    if (!ofAll.has(reviews) || waiting.size() + reviews > ofAll.size) {
      throw overLimit(
          "of %s access reviews in %ss for all users"
              .formatted((long) USERS * limit, PERIOD.toSeconds()));
    }
    own.left -= reviews;
    ofAll.left -= reviews;
  }

  private static StatusException overLimit(String which) {
    return StatusException.overLimit("over the limit " + which + " (skim.limits.reviews)");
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

  /** It fills in one {@link #PERIOD}. */
  private final class Bucket {
    final double size;
    double left;
    private long filledAt = clock.read();

    Bucket(double size) {
      this.size = size;
      this.left = size;
    }

    boolean has(int reviews) {
      long now = clock.read();
      left = Math.min(size, left + size * (now - filledAt) / PERIOD.toNanos());
      filledAt = now;
      return left >= reviews;
    }
  }
}
