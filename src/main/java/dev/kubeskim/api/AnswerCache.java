package dev.kubeskim.api;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kubeskim.cache.View;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The joined items of small lists that are asked for again and again. An entry outlives writes to
 * objects that its question does not select; the list's head, with its version, is made anew.
 */
final class AnswerCache {
  private static final long MAX_BYTES = 4 << 20;
  private static final int ENTRY_BYTES = 2048;

  /** To look through more changes than this would cost about as much as an evaluation. */
  private static final long MAX_CATCH_UP_BYTES = 256 << 10;

  /** All of a body but its head. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared, and never changed.
  record Items(byte[] bytes, long count, String etag) {}

  private record Asked(Source source, Question question) {}

  private static final class Entry {
    final Items items;
    volatile LogMarks validAt;

    Entry(Items items, List<View> views) {
      this.items = items;
      this.validAt = new LogMarks(views);
    }
  }

  private final Cache<Asked, Entry> entries =
      Caffeine.newBuilder()
          .maximumWeight(MAX_BYTES)
          .weigher((Asked asked, Entry entry) -> entry.items.bytes().length + ENTRY_BYTES)
          .executor(Runnable::run)
          .build();

  /** Hashes of recent questions. One asked only once is not kept, and a race here does no harm. */
  private final int[] askedBefore = new int[1024];

  /** Whether the question is for a whole list in key order, as the entries are. */
  static boolean suits(Question question) {
    return !question.isForOneObject() && question.limit() == 0 && question.sortBy().isEmpty();
  }

  @Nullable Items get(Source source, Question question, List<View> views) {
    Entry entry = entries.getIfPresent(new Asked(source, question));
    if (entry == null) {
      return null;
    }
    LogMarks validAt = entry.validAt;
    if (!validAt.isAt(views)) {
      if (!validAt.isUntouched(views, question::selects, MAX_CATCH_UP_BYTES)) {
        return null;
      }
      entry.validAt = new LogMarks(views);
    }
    return entry.items;
  }

  void offer(Source source, Question question, List<View> views, Supplier<Items> items) {
    Asked asked = new Asked(source, question);
    int hash = asked.hashCode();
    int slot = Math.floorMod(hash, askedBefore.length);
    if (askedBefore[slot] == hash) {
      entries.put(asked, new Entry(items.get(), views));
    }
    askedBefore[slot] = hash;
  }
}
