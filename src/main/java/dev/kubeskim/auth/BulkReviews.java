package dev.kubeskim.auth;

import dev.kubeskim.auth.Decision.Outcome;
import dev.kubeskim.auth.Reviewer.User;
import dev.kubeskim.meta.ResourceAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The SubjectAccessReviews of requests that need many. Most of a tenant's are denials, so they have
 * a budget and a cache of their own, and neither use up nor wait behind those of other requests.
 *
 * @param recheck how long a request that stays open relies on them
 */
record BulkReviews(
    BiFunction<User, ResourceAttributes, CompletableFuture<Verdict<User>>> reviewer,
    ReviewBudget budget,
    ReviewCache<Attempt, User> cache,
    Duration recheck) {

  CompletableFuture<Caller.Rights> review(User user, List<ResourceAttributes> actions) {
    List<Attempt> keys = actions.stream().map(action -> new Attempt(user, action.asKey())).toList();
    List<CompletableFuture<Verdict<User>>> verdicts = start(user, keys, actions);
    return CompletableFuture.allOf(verdicts.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> rights(keys, verdicts));
  }

  /** In one step, so that a crowd of equal requests pays for each review once. */
  private synchronized List<CompletableFuture<Verdict<User>>> start(
      User user, List<Attempt> keys, List<ResourceAttributes> actions) {
    budget.spend(user.name(), (int) keys.stream().filter(cache::needsReview).count());
    AtomicReference<@Nullable Verdict<User>> failure = new AtomicReference<>();
    List<CompletableFuture<Verdict<User>>> verdicts = new ArrayList<>(keys.size());
    for (int i = 0; i < keys.size(); i++) {
      ResourceAttributes action = actions.get(i);
      verdicts.add(
          cache.get(keys.get(i), () -> budget.inTurn(() -> unlessFailed(user, action, failure))));
    }
    return verdicts;
  }

  /** Once a review could not be made, the rest of that request's would be a burden to no end. */
  private CompletableFuture<Verdict<User>> unlessFailed(
      User user, ResourceAttributes action, AtomicReference<@Nullable Verdict<User>> failure) {
    Verdict<User> earlier = failure.get();
    if (earlier != null) {
      return CompletableFuture.completedFuture(earlier);
    }
    return reviewer
        .apply(user, action)
        .thenApply(
            verdict -> {
              if (verdict.isRefusedAs(Outcome.UNAVAILABLE)) {
                failure.set(verdict);
              }
              return verdict;
            });
  }

  private Caller.Rights rights(
      List<Attempt> keys, List<CompletableFuture<Verdict<User>>> verdicts) {
    BitSet allowed = new BitSet();
    Duration dueIn = recheck;
    for (int i = 0; i < keys.size(); i++) {
      Verdict<User> verdict = verdicts.get(i).join();
      if (!verdict.isRefusedAs(Outcome.DENIED)) {
        verdict.orThrow();
        allowed.set(i);
        dueIn = Collections.min(List.of(dueIn, cache.dueIn(keys.get(i), recheck)));
      }
    }
    return new Caller.Rights(allowed, dueIn);
  }
}
