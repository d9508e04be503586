package dev.kubeskim.query;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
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
import jakarta.inject.Singleton;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The encoded items of queries that are asked again and again. An entry outlives writes to objects
 * that its query does not select. The list's head, with its version, is made anew each time.
 */
@Singleton
final class ResponseCache {
  /** About the most heap that a query takes for each character of its text. */
  private static final int QUERY_BYTES = 32;

  /** To look through more changes than this would cost about as much as an evaluation. */
  private static final long MAX_CATCH_UP_BYTES = 256 << 10;

  private record CacheKey(ResourceScope scope, Query query) {}

  /** A result without its objects, so that it keeps no snapshot alive. */
  private static final class Entry {
    final JoinedItems items;
    final long count;
    final long workingBytes;
    final @Nullable String etag;
    final @Nullable Long remaining;
    volatile LogPositions validAt;

    Entry(JoinedItems items, Result result, List<View> views) {
      this.items = items;
      this.count = result.body().count();
      // A body that is made from an entry sorts anew for each of its iterators.
      this.workingBytes = result.body().workingBytes() + result.body().orderBytes();
      this.etag = result.etag();
      this.remaining = result.remaining();
      this.validAt = new LogPositions(views);
    }
  }

  private final Cache<CacheKey, Entry> entries =
      Caffeine.newBuilder()
          .maximumWeight(MemoryBudget.RESPONSE_CACHE)
          .weigher(ResponseCache::weight)
          .removalListener(ResponseCache::removed)
          .executor(Runnable::run)
          .build();

  private final RepeatFilter repeats = new RepeatFilter();
  private final Counter hits;

  ResponseCache(MeterRegistry registry) {
    this.hits =
        Counter.builder("skim.answer.cache.hits")
            .description("Answers taken from the cache of answers")
            .register(registry);
  }

  /** Items that are long enough to be gzipped count twice, for the compressed copy. */
  private static int weight(CacheKey key, Entry entry) {
    int length = entry.items.length();
    return QUERY_BYTES * key.query().toString().length()
        + (length < Gzip.FROM_BYTES ? length : 2 * length);
  }

  private static void removed(@Nullable CacheKey key, @Nullable Entry entry, RemovalCause cause) {
    if (entry != null) {
      entry.items.drop();
    }
  }

  /** The result, or first page, that a plan on these views would give; or null. */
  @Nullable Result get(ResourceScope scope, Query query, List<View> views) {
    Entry entry = entries.getIfPresent(new CacheKey(scope, query));
    if (entry == null) {
      return null;
    }
    Encoder encoder = Encoder.of(query, scope.resource().spec(), views.get(0).type());
    LogPositions validAt = entry.validAt;
    if (!validAt.isAt(views)) {
      long forEventLoop = QueryPlan.EVENT_LOOP_COST / QueryPlan.effort(query, encoder);
      if (!validAt.isUntouched(views, query::selects, Math.min(MAX_CATCH_UP_BYTES, forEventLoop))) {
        return null;
      }
      entry.validAt = new LogPositions(views);
    }
    hits.increment();
    Body body =
        new Body(
            encoder,
            ListMeta.at(View.lowestVersion(views)),
            views,
            () -> new QueryPlan(scope, query, views, null).objects(entry.count).iterator(),
            entry.count,
            entry.workingBytes,
            0);
    return new Result(body, null, entry.items, Result.UNMEASURED, entry.etag, entry.remaining);
  }

  /** Keeps a result if it is worth keeping, and gives the result to be sent. */
  Result offer(ResourceScope scope, Query query, List<View> views, Result result) {
    List<byte[]> pieces = result.pieces();
    if (pieces == null || result.etag() == null) {
      return result;
    }
    CacheKey key = new CacheKey(scope, query);
    if (!repeats.isRepeat(key.hashCode())) {
      return result;
    }
    JoinedItems items = new JoinedItems(pieces.subList(1, pieces.size()));
    entries.put(key, new Entry(items, result, views));
    return new Result(
        result.body(), pieces, items, result.length(), result.etag(), result.remaining());
  }
}
