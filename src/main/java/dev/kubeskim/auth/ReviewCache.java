package dev.kubeskim.auth;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.auth.Decision.Outcome;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Remembers reviews of one kind, and makes concurrent identical ones once.
 *
 * <p>Grants are kept apart from refusals, so that no number of bad callers can evict a good one.
 * Only a key with no grant on record is throttled, so that they cannot lock one out either.
 */
final class ReviewCache<K, T> {
  private static final int MAX_ENTRIES = 20_000;

  /** How long a review that could not be made stands in for the next. */
  private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

  /** For this long after a renewal could not be made, requests do not wait for the next try. */
  private static final Duration OUTAGE_ASSUMED =
      RETRY_AFTER.plus(ReviewSender.DEADLINE).plusSeconds(1);

  /**
   * A review that passed.
   *
   * @param term the longest that anybody relies on it before asking again, after which grace begins
   * @param failedAt when a try at renewing it last could not be made
   */
  private record Grant<T>(
      Verdict.Granted<T> verdict, long grantedAt, Duration term, @Nullable Long failedAt) {
    Grant<T> failed(long now) {
      return new Grant<>(verdict, grantedAt, term, now);
    }

    Grant<T> reliedOnFor(Duration time) {
      return time.compareTo(term) > 0 ? new Grant<>(verdict, grantedAt, time, failedAt) : this;
    }
  }

  private final Duration ttl;
  private final Duration outageGrace;
  private final Ticker ticker;
  private final Cache<K, Grant<T>> grants;
  private final AsyncCache<K, Verdict<T>> recent;

  ReviewCache(Duration ttl, Duration outageGrace, Ticker ticker) {
    this.ttl = ttl;
    this.outageGrace = outageGrace;
    this.ticker = ticker;
    this.grants = Caffeine.newBuilder().maximumSize(MAX_ENTRIES).executor(Runnable::run).build();
    this.recent =
        Caffeine.newBuilder()
            .maximumSize(MAX_ENTRIES)
            .ticker(ticker)
            .executor(Runnable::run)
            .expireAfter(Expiry.<K, Verdict<T>>writing((key, verdict) -> reuseFor(verdict)))
            .buildAsync();
  }

  /**
   * The verdict for the key. A review that cannot be made should refuse as unavailable. One that
   * fails or throws is a bug, which fails the result and is not remembered.
   *
   * <p>An open request may ask as often as it likes. It causes one review in each of its intervals,
   * and learns at once of a refusal that another request has met.
   *
   * @param interval how long an open request relies on a grant; null for a new request
   * @param bytes the memory that the review keeps if it has to wait its turn
   */
  CompletableFuture<Verdict<T>> get(
      K key,
      @Nullable Duration interval,
      int bytes,
      Supplier<Throttle> throttle,
      Supplier<CompletableFuture<Verdict<T>>> review) {
    return get(key, interval, review, () -> startThrottled(key, bytes, throttle.get(), review));
  }

  /** The same for a new request whose reviews have a limit of their own. */
  CompletableFuture<Verdict<T>> get(K key, Supplier<CompletableFuture<Verdict<T>>> review) {
    return get(key, null, review, () -> start(key, review));
  }

  private CompletableFuture<Verdict<T>> get(
      K key,
      @Nullable Duration interval,
      Supplier<CompletableFuture<Verdict<T>>> review,
      Supplier<CompletableFuture<Verdict<T>>> startWithNoGrant) {
    Duration maxAge = interval == null ? ttl : interval;
    Grant<T> grant = grantFor(key, maxAge);
    if (grant != null && holds(grant, maxAge)) {
      return CompletableFuture.completedFuture(grant.verdict());
    }
    if (grant != null && interval != null && hasFailedWithin(grant, interval) && isInGrace(grant)) {
      // A try counts as a turn. Otherwise every stream would be due at the end of an outage.
      return CompletableFuture.completedFuture(grant.verdict());
    }
    CompletableFuture<Verdict<T>> ours = new CompletableFuture<>();
    CompletableFuture<Verdict<T>> reviewed = recent.get(key, (unused, executor) -> ours);
    if (reviewed == ours) {
      // Another request's review may have ended since the look above.
      Grant<T> latest = grants.getIfPresent(key);
      if (latest != null && holds(latest, maxAge)) {
        ours.complete(latest.verdict());
        return ours;
      }
      // Not inside the cache's own lock: the end of this review may start those of other keys.
      (grant == null ? startWithNoGrant.get() : start(key, review))
          .thenApply(ours::complete)
          .exceptionally(ours::completeExceptionally);
    }
    if (grant != null && bridgesOutage(grant)) {
      // The review goes on unwaited for, and will end the grace if it refuses.
      return CompletableFuture.completedFuture(grant.verdict());
    }
    return reviewed.thenApply(
        verdict ->
            verdict.isRefusedAs(Outcome.UNAVAILABLE) && grant != null && isInGrace(grant)
                ? grant.verdict()
                : verdict);
  }

  /** Whether a new request would wait for a new review. In an outage's grace it waits for none. */
  boolean needsReview(K key) {
    Grant<T> grant = grants.getIfPresent(key);
    boolean isServed = grant != null && (holds(grant, ttl) || bridgesOutage(grant));
    return !isServed && recent.getIfPresent(key) == null;
  }

  /** How long an open request with this interval may go on relying on the key's grant. */
  Duration dueIn(K key, Duration interval) {
    Grant<T> grant = grants.getIfPresent(key);
    if (grant == null) {
      return Duration.ZERO;
    }
    long now = ticker.read();
    Long failedAt = grant.failedAt();
    if (failedAt == null) {
      return interval.minusNanos(now - grant.grantedAt());
    }
    Duration ofGrace = grant.term().plus(outageGrace).minusNanos(now - grant.grantedAt());
    return Collections.min(List.of(ofGrace, interval.minusNanos(now - failedAt)));
  }

  /** The grant on record, whose term is now no shorter than this caller's. */
  private @Nullable Grant<T> grantFor(K key, Duration term) {
    Grant<T> grant = grants.getIfPresent(key);
    return grant == null || grant.term().compareTo(term) >= 0
        ? grant
        : grants.asMap().computeIfPresent(key, (k, old) -> old.reliedOnFor(term));
  }

  private CompletableFuture<Verdict<T>> startThrottled(
      K key, int bytes, Throttle throttle, Supplier<CompletableFuture<Verdict<T>>> review) {
    return throttle
        .acquire(bytes)
        .thenCompose(
            admission ->
                switch (admission) {
                  case ADMITTED ->
                      start(key, review)
                          .whenComplete((verdict, bug) -> throttle.release(resultOf(verdict)));
                  case TOO_MANY_REFUSED ->
                      throttled(Throttle.PER_SECOND + " refused access reviews a second");
                  case TOO_MANY_UNANSWERED ->
                      throttled(
                          Throttle.PER_SECOND
                              + " access reviews a second while the apiserver does not answer them");
                  case TOO_MANY_WAITING -> throttled("access reviews that can wait their turn");
                });
  }

  private static Throttle.Result resultOf(@Nullable Verdict<?> verdict) {
    if (verdict == null || verdict.isRefusedAs(Outcome.UNAVAILABLE)) {
      return Throttle.Result.UNANSWERED;
    }
    return verdict instanceof Verdict.Granted<?> ? Throttle.Result.PASSED : Throttle.Result.REFUSED;
  }

  private CompletableFuture<Verdict<T>> throttled(String limit) {
    return CompletableFuture.completedFuture(
        new Verdict.Refused<>(Outcome.THROTTLED, "over the limit of " + limit));
  }

  private CompletableFuture<Verdict<T>> start(
      K key, Supplier<CompletableFuture<Verdict<T>>> review) {
    long startedAt = ticker.read();
    // Composed, so that a review that throws still ends, and frees its key and its permit.
    return CompletableFuture.completedFuture(review)
        .thenCompose(Supplier::get)
        .thenApply(
            verdict -> {
              if (verdict instanceof Verdict.Granted<T> granted) {
                grants.put(key, new Grant<>(granted, startedAt, ttl, null));
              } else if (verdict.isRefusedAs(Outcome.UNAVAILABLE)) {
                grants.asMap().computeIfPresent(key, (k, old) -> old.failed(ticker.read()));
              } else {
                grants.invalidate(key);
              }
              return verdict;
            });
  }

  private Duration reuseFor(Verdict<T> verdict) {
    if (verdict instanceof Verdict.Granted<T> granted) {
      // The apiserver takes a token for a minute past its expiry, when no grant holds for it.
      return granted.lifetime().compareTo(Duration.ZERO) > 0 ? Duration.ZERO : RETRY_AFTER;
    }
    if (verdict.isRefusedAs(Outcome.THROTTLED)) {
      return Duration.ZERO;
    }
    return verdict.isRefusedAs(Outcome.UNAVAILABLE) ? RETRY_AFTER : ttl;
  }

  private boolean hasFailedWithin(Grant<T> grant, Duration time) {
    Long failedAt = grant.failedAt();
    return failedAt != null && ticker.read() - failedAt < time.toNanos();
  }

  /** Whether requests rely on it without waiting for the next try at renewing it. */
  private boolean bridgesOutage(Grant<T> grant) {
    return hasFailedWithin(grant, OUTAGE_ASSUMED) && isInGrace(grant);
  }

  private boolean isInGrace(Grant<T> grant) {
    return holds(grant, grant.term().plus(outageGrace));
  }

  private boolean holds(Grant<T> grant, Duration limit) {
    Duration age = Duration.ofNanos(ticker.read() - grant.grantedAt());
    return age.compareTo(limit) < 0 && age.compareTo(grant.verdict().lifetime()) < 0;
  }
}
