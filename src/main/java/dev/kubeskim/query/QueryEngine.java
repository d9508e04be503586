package dev.kubeskim.query;

import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.request.Query;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Supplier;

/** Finds the cheapest way to a query's result: the response cache, or else a {@link QueryPlan}. */
@Singleton
public record QueryEngine(ResponseCache cache, ContinueTokens tokens) {
  /** What remains to be done. It fits an event loop if it takes a millisecond at the most. */
  public record Work(boolean fitsEventLoop, Supplier<Result> run) {}

  /** The whole result, or its first page. Indented results are not worth caching. */
  public Work first(ResourceScope scope, Query query, List<View> views, boolean pretty) {
    QueryPlan one = query.name().isEmpty() ? null : new QueryPlan(scope, query, views, null);
    // Nor is one object that is too short to gzip.
    boolean cacheable = !pretty && (one == null || !one.readsAtMost(Gzip.FROM_BYTES));
    Result cached = cacheable ? cache.get(scope, query, views) : null;
    if (cached != null) {
      return new Work(true, () -> cached);
    }
    QueryPlan plan = one != null ? one : new QueryPlan(scope, query, views, null);
    return new Work(
        plan.fitsEventLoop(),
        () -> cacheable ? cache.offer(scope, query, views, plan.run(tokens)) : plan.run(tokens));
  }

  /** The page that a {@code continue} token asks for, from the views of the first page. */
  public Work next(ResourceScope scope, Query query, String token) {
    ContinueTokens.Position page = tokens.resume(scope, query, token);
    QueryPlan plan = new QueryPlan(scope, query, page.views(), page.after());
    return new Work(plan.fitsEventLoop(), () -> plan.run(tokens));
  }
}
