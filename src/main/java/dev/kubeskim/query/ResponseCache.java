package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.encode.Items;
import dev.kubeskim.encode.JoinedItems;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.memory.RepeatFilter;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.request.Query;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The encoded items of queries that are asked again and again. An entry outlives writes to objects
 * that its query does not select. The list's head, with its version, is made anew each time.
 */
@Singleton
final class ResponseCache {
  /** To look through more changes than this would cost about as much as an evaluation. */
  private static final long MAX_CATCH_UP_BYTES = 256 << 10;

  /** It has its hash, for which all of the query must be read. */
  record CacheKey(int hash, ReadScope scope, Query query) {
    CacheKey(ReadScope scope, Query query) {
      this(Objects.hash(scope, query), scope, query);
    }

    @Override
    public int hashCode() {
      return hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof CacheKey key && scope.equals(key.scope) && query.equals(key.query);
    }
  }

  /** A result without its objects, so that it keeps no snapshot alive. */
  private record Entry(
      JoinedItems items,
      long count,
      long workingBytes,
      Summary summary,
      Cost cost,
      AtomicReference<LogPositions> validAt) {}

  private final Cache<CacheKey, Entry> entries =
      Caffeine.newBuilder()
          .maximumWeight(MemoryBudget.RESPONSE_CACHE)
          .weigher(ResponseCache::weight)
          .removalListener((key, entry, cause) -> requireNonNull(entry).items.drop())
          .executor(Runnable::run)
          .build();

  private final RepeatFilter repeats = new RepeatFilter();
  private final Counter hits;
  private final SortMemory sorts;

  ResponseCache(MeterRegistry registry, SortMemory sorts) {
    this.sorts = sorts;
    this.hits =
        Counter.builder("skim.answer.cache.hits")
            .description("Responses taken from the response cache")
            .register(registry);
  }

  /** Items that are long enough to be gzipped count twice, for the compressed copy. */
  private static int weight(CacheKey key, Entry entry) {
    int length = entry.items.length();
    return Query.BYTES_A_CHARACTER * key.query().toString().length()
        + key.scope().bytes()
        + (length < Gzip.FROM_BYTES ? length : 2 * length);
  }

  void forget(@Observes Catalog.Retired event) {
    entries.asMap().keySet().removeIf(key -> key.scope().isRetired());
  }

  /** The result, or first page, that a plan on these views would give; or null. */
  @Nullable Result get(CacheKey key, List<View> views, Instant now) {
    Entry entry = entries.getIfPresent(key);
    if (entry == null || !entry.summary.lifetime().includes(now)) {
      return null;
    }
    ReadScope scope = key.scope();
    Query query = key.query();
    Encoder encoder = scope.encoder(query, views);
    LogPositions validAt = requireNonNull(entry.validAt.get());
    if (!validAt.isAt(views)) {
      long forEventLoop = Cost.TRIVIAL.most() / Cost.effort(query, encoder);
      BiPredicate<View, Change> matters =
          (view, write) -> scope.admits(view, write) && query.selects(write);
      if (!validAt.isUntouched(views, matters, Math.min(MAX_CATCH_UP_BYTES, forEventLoop))) {
        return null;
      }
      entry.validAt.set(new LogPositions(views));
    }
    hits.increment();
    ListMeta meta = ListMeta.at(ReadScope.version(views));
    Body.Rows objects =
        () -> new QueryPlan(scope, query, views, null, now, sorts).rows(entry.count).iterator();
    Body body =
        new Body(
            new Items(encoder, new Allowance()),
            meta,
            views,
            objects,
            entry.count,
            entry.workingBytes,
            0,
            false);
    return new Result(body, null, entry.items, Result.UNMEASURED, entry.summary, entry.cost);
  }

  /** Keeps a result if it is worth keeping, and gives the result to be sent. */
  Result offer(CacheKey key, List<View> views, Result result, Supplier<Cost> cost) {
    List<byte[]> pieces = result.pieces();
    if (pieces == null || result.summary().etag() == null || !repeats.isRepeat(key.hashCode())) {
      return result;
    }
    JoinedItems items = new JoinedItems(pieces.subList(1, pieces.size()));
    Body body = result.body();
    // A body that is made from an entry sorts anew for each of its iterators.
    long working = body.workingBytes() + body.sharedBytes();
    var validAt = new AtomicReference<>(new LogPositions(views));
    entries.put(
        key, new Entry(items, body.count(), working, result.summary(), cost.get(), validAt));
    return result.withBytes(pieces, items);
  }
}
