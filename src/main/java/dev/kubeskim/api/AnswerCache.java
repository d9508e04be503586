package dev.kubeskim.api;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import dev.kubeskim.cache.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The joined items of answers that are asked for again and again. An entry outlives writes to
 * objects that its question does not select; the list's head, with its version, is made anew.
 */
final class AnswerCache {
  private static final long MAX_BYTES = 6 << 20;

  /** About the most heap that a question takes for each character of its text. */
  private static final int QUESTION_BYTES = 32;

  /** To look through more changes than this would cost about as much as an evaluation. */
  private static final long MAX_CATCH_UP_BYTES = 256 << 10;

  private record Asked(Source source, Question question) {}

  /** An answer without its objects, so that it keeps no snapshot alive. */
  private static final class Entry {
    final JoinedItems items;
    final long count;
    final long workingBytes;
    final @Nullable String etag;
    final @Nullable Long remaining;
    volatile LogMarks validAt;

    Entry(JoinedItems items, Answer answer, List<View> views) {
      this.items = items;
      this.count = answer.body().count();
      // A body that is made from an entry sorts anew for each of its iterators.
      this.workingBytes = answer.body().workingBytes() + answer.body().orderBytes();
      this.etag = answer.etag();
      this.remaining = answer.remaining();
      this.validAt = new LogMarks(views);
    }
  }

  private final Cache<Asked, Entry> entries =
      Caffeine.newBuilder()
          .maximumWeight(MAX_BYTES)
          .weigher(AnswerCache::weight)
          .removalListener(AnswerCache::removed)
          .executor(Runnable::run)
          .build();

  private final Repeats repeats = new Repeats();
  private final RequestMetrics metrics;

  AnswerCache(RequestMetrics metrics) {
    this.metrics = metrics;
  }

  /** Items that are long enough to be gzipped count twice, for the compressed copy. */
  private static int weight(Asked asked, Entry entry) {
    int length = entry.items.length();
    return QUESTION_BYTES * asked.question().toString().length()
        + (length < Gzip.FROM_BYTES ? length : 2 * length);
  }

  private static void removed(@Nullable Asked asked, @Nullable Entry entry, RemovalCause cause) {
    if (entry != null) {
      entry.items.drop();
    }
  }

  /** The answer, or first page, that an evaluation on these views would give; or null. */
  @Nullable Answer get(Source source, Question question, List<View> views) {
    Entry entry = entries.getIfPresent(new Asked(source, question));
    if (entry == null) {
      return null;
    }
    Shape shape = Shape.of(question, source.resource().spec(), views.get(0).type());
    LogMarks validAt = entry.validAt;
    if (!validAt.isAt(views)) {
      long forEventLoop = Evaluation.EVENT_LOOP_COST / Evaluation.effort(question, shape);
      if (!validAt.isUntouched(
          views, question::selects, Math.min(MAX_CATCH_UP_BYTES, forEventLoop))) {
        return null;
      }
      entry.validAt = new LogMarks(views);
    }
    metrics.cachedAnswer();
    Body body =
        new Body(
            shape,
            ListMeta.at(Source.version(views)),
            views,
            () -> new Evaluation(source, question, views, null).objects(entry.count).iterator(),
            entry.count,
            entry.workingBytes,
            0);
    return new Answer(body, null, entry.items, Answer.UNMEASURED, entry.etag, entry.remaining);
  }

  /** Keeps a first page's answer if it is worth keeping, and gives the answer to be sent. */
  Answer offer(Source source, Question question, List<View> views, Answer answer) {
    List<byte[]> pieces = answer.pieces();
    if (pieces == null || answer.etag() == null) {
      return answer;
    }
    Asked asked = new Asked(source, question);
    if (!repeats.isRepeat(asked.hashCode())) {
      return answer;
    }
    JoinedItems items = new JoinedItems(pieces.subList(1, pieces.size()));
    entries.put(asked, new Entry(items, answer, views));
    return new Answer(
        answer.body(), pieces, items, answer.length(), answer.etag(), answer.remaining());
  }
}
