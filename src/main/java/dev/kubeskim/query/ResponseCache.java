package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.encode.JoinedItems;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.memory.RepeatFilter;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.request.Query;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The encoded items of queries that are asked again and again. An entry outlives writes to objects
 * that its query does not select. The list's head, with its version, is made anew each time.
 */
@Singleton
final class ResponseCache {
  /** About the most heap that a query takes for each character of its text. */
  private static final int QUERY_BYTES = 32;

  /** What an entry keeps for each store that it was read from. */
  private static final int POSITION_BYTES = 16;

  /** To look through more changes than this would cost about as much as an evaluation. */
  private static final long MAX_CATCH_UP_BYTES = 256 << 10;

  private record CacheKey(ResourceScope scope, Query query) {}

  /** A result without its objects, so that it keeps no snapshot alive. */
  private record Entry(
      JoinedItems items,
      long count,
      long workingBytes,
      @Nullable String etag,
      @Nullable Long remaining,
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
    return QUERY_BYTES * key.query().toString().length()
        + POSITION_BYTES * key.scope().stores().size()
        + (length < Gzip.FROM_BYTES ? length : 2 * length);
  }

  void forget(@Observes Catalog.Retired event) {
    entries.asMap().keySet().removeIf(key -> key.scope().resource().isRetired());
  }

  /** The result, or first page, that a plan on these views would give; or null. */
  @Nullable Result get(ResourceScope scope, Query query, List<View> views) {
    Entry entry = entries.getIfPresent(new CacheKey(scope, query));
    if (entry == null) {
      return null;
    }
    Encoder encoder = Encoder.of(query, scope.resource().shape(), views.get(0).type());
    LogPositions validAt = requireNonNull(entry.validAt.get());
    if (!validAt.isUntouched(views, change -> true, 0)) {
      long forEventLoop = Cost.TRIVIAL.most() / Cost.effort(query, encoder);
      if (!validAt.isUntouched(views, query::selects, Math.min(MAX_CATCH_UP_BYTES, forEventLoop))) {
        return null;
      }
      entry.validAt.set(new LogPositions(views));
    }
    hits.increment();
    ListMeta meta = ListMeta.at(View.lowestVersion(views));
    Iterable<StoredObject> objects =
        () -> new QueryPlan(scope, query, views, null, sorts).objects(entry.count).iterator();
    Body body = new Body(encoder, meta, views, objects, entry.count, entry.workingBytes, 0);
    return new Result(
        body, null, entry.items, Result.UNMEASURED, entry.etag, entry.remaining, entry.cost);
  }

  /** Keeps a result if it is worth keeping, and gives the result to be sent. */
  Result offer(ResourceScope scope, Query query, List<View> views, Result result, Cost cost) {
    List<byte[]> pieces = result.pieces();
    CacheKey key = new CacheKey(scope, query);
    if (pieces == null || result.etag() == null || !repeats.isRepeat(key.hashCode())) {
      return result;
    }
    JoinedItems items = new JoinedItems(pieces.subList(1, pieces.size()));
    Body body = result.body();
    // A body that is made from an entry sorts anew for each of its iterators.
    long working = body.workingBytes() + body.sharedBytes();
    var validAt = new AtomicReference<>(new LogPositions(views));
    entries.put(
        key,
        new Entry(items, body.count(), working, result.etag(), result.remaining(), cost, validAt));
    return result.withBytes(pieces, items);
  }
}
