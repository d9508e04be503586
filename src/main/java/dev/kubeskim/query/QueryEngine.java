package dev.kubeskim.query;

import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.Rewind;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Query;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Finds the cheapest way to a query's result: the response cache, or else a {@link QueryPlan}. */
@Singleton
public record QueryEngine(
    ResponseCache cache,
    RetainedViews retained,
    SortMemory sorts,
    Peers peers,
    InstantSource calendar) {
  /** What remains to be done. It keeps the views that it reads in memory. */
  public record Work(Cost cost, List<View> views, Supplier<Result> run) {}

  /** What {@code now} stands for in a selector. It is no finer than a token can carry it. */
  public Instant now() {
    return Instant.ofEpochMilli(calendar.millis());
  }

  /** What the query costs when the response cache does not have its result. */
  public Cost cost(ReadScope scope, Query query, List<View> views) {
    return new QueryPlan(scope, query, views, null, now(), sorts).cost();
  }

  /** The whole result, or its first page. Indented results are not worth caching. */
  public Work first(ReadScope scope, Query asked, List<View> views, boolean pretty) {
    Instant now = now();
    Query query = Peers.toBeginWith(scope, asked);
    QueryPlan one =
        query.name().isEmpty() ? null : new QueryPlan(scope, query, views, null, now, sorts);
    // Nor is one object that is too short to gzip.
    boolean cacheable = !pretty && (one == null || !one.isOfAtMost(Gzip.FROM_BYTES));
    ResponseCache.CacheKey key = cacheable ? new ResponseCache.CacheKey(scope, query) : null;
    Result cached = key == null ? null : cache.get(key, views, now);
    if (cached != null) {
      return new Work(Cost.TRIVIAL, views, () -> cached);
    }
    QueryPlan plan = one != null ? one : new QueryPlan(scope, query, views, null, now, sorts);
    return work(
        plan, views, result -> key == null ? result : cache.offer(key, views, result, plan::cost));
  }

  private Work work(QueryPlan plan, List<View> views, UnaryOperator<Result> finish) {
    Result quick = plan.tryQuickly(retained);
    return quick != null
        ? new Work(Cost.TRIVIAL, views, () -> finish.apply(quick))
        : new Work(plan.cost(), views, () -> finish.apply(plan.run(retained)));
  }

  /** Whether the token's page cannot be read before the cache has caught up with its version. */
  public boolean isBehind(ReadScope scope, Query query, List<View> views, ContinueToken token) {
    return View.highestVersion(views) < token.reached()
        && views.stream().noneMatch(view -> view.isOfLostHistory(token.reached()))
        && atHand(scope.only().reach(query), views, token) == null;
  }

  /** The page that a token asks for, from the content that the first page was read from. */
  public Work next(ReadScope scope, Query query, List<View> views, ContinueToken token) {
    Instant now = Instant.ofEpochMilli(token.asOf());
    Reach reach = scope.only().reach(query);
    Page page = atHand(reach, views, token);
    if (page != null) {
      QueryPlan plan = new QueryPlan(scope, query, page.views(), page, now, sorts);
      return work(plan, page.views(), UnaryOperator.identity());
    }
    // The present objects stand in for the past ones, whose cost is not known yet.
    Cost reading = new QueryPlan(scope, query, views, new Page(token, views, 0), now, sorts).cost();
    Cost undoing = Cost.ofUndoing(Rewind.entriesFor(views, token.reached()));
    return new Work(
        Collections.max(List.of(reading, undoing)),
        views,
        () -> {
          Page past = rewound(reach, views, token);
          return new QueryPlan(scope, query, past.views(), past, now, sorts).run(retained);
        });
  }

  /** The page, if nothing in the query's reach has changed, or if its views have been retained. */
  private @Nullable Page atHand(Reach reach, List<View> views, ContinueToken token) {
    return reach.checksum(views) == token.checksum()
        ? new Page(token, views, 0)
        : retained.find(reach, views, token);
  }

  private Page rewound(Reach reach, List<View> views, ContinueToken token) {
    Rewind.Result past = Rewind.to(views, reach, token.reached(), token.checksum());
    if (past == null) {
      String why = "the change log does not lead back to the list's first page: ";
      throw retained.mayBeRetainedByIssuer(token) && peers.mayHaveHad(views, token.reached())
          ? StatusException.notYet(why + "ask again, to reach the replica that sent the last")
          : StatusException.expired(
              "the continue token has expired, since " + why + "list again without it");
    }
    return new Page(token, past.views(), past.ownBytes());
  }
}
