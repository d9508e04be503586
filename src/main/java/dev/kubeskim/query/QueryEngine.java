package dev.kubeskim.query;

import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.request.Query;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Supplier;

/** Finds the cheapest way to a query's result: the response cache, or else a {@link QueryPlan}. */
@Singleton
public record QueryEngine(ResponseCache cache, ContinueTokens tokens, SortMemory sorts) {
  /** What remains to be done. It keeps the views that it reads in memory. */
  public record Work(Cost cost, List<View> views, Supplier<Result> run) {}

  /** What the query costs when the response cache does not have its result. */
  public Cost cost(ResourceScope scope, Query query, List<View> views) {
    return new QueryPlan(scope, query, views, null, sorts).cost();
  }

  /** The whole result, or its first page. Indented results are not worth caching. */
  public Work first(ResourceScope scope, Query query, List<View> views, boolean pretty) {
    QueryPlan one = query.name().isEmpty() ? null : new QueryPlan(scope, query, views, null, sorts);
    // Nor is one object that is too short to gzip.
    boolean cacheable = !pretty && (one == null || !one.isOfAtMost(Gzip.FROM_BYTES));
    Result cached = cacheable ? cache.get(scope, query, views) : null;
    if (cached != null) {
      return new Work(Cost.TRIVIAL, views, () -> cached);
    }
    QueryPlan plan = one != null ? one : new QueryPlan(scope, query, views, null, sorts);
    return new Work(
        plan.cost(),
        views,
        () ->
            cacheable
                ? cache.offer(scope, query, views, plan.run(tokens), plan.cost())
                : plan.run(tokens));
  }

  /** The page that a {@code continue} token asks for, from the views of the first page. */
  public Work next(ResourceScope scope, Query query, String token) {
    ContinueTokens.Position page = tokens.resume(scope, query, token);
    QueryPlan plan = new QueryPlan(scope, query, page.views(), page.after(), sorts);
    return new Work(plan.cost(), page.views(), () -> plan.run(tokens));
  }
}
