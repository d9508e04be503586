package dev.kubeskim.query;

import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.Interruption;
import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.encode.Item;
import dev.kubeskim.encode.Items;
import dev.kubeskim.json.Document;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.request.Grouping;
import dev.kubeskim.request.Query;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Encodes what a query's {@link Pipeline} gives. Making one only plans; {@link #run} works. */
final class QueryPlan {
  /** A body up to this size is made once and written at once. */
  static final int MAX_KEPT_BYTES = 512 << 10;

  private static final int REFERENCE_BYTES = 4;

  /** Of a longer body, so many matches are remembered, to spare its chunks a second search. */
  private static final int MAX_KEPT_ROWS = BufferLimit.CHUNK_BYTES / REFERENCE_BYTES;

  private final ReadScope scope;
  private final Query query;
  private final List<View> views;
  private final @Nullable Page page;
  private final Instant now;
  private final Encoder encoder;
  private final Pipeline pipeline;
  private final Items source;

  /** Plans the whole result, or its first page, or else the later page that is given. */
  QueryPlan(
      ReadScope scope,
      Query query,
      List<View> views,
      @Nullable Page page,
      Instant now,
      SortMemory sorts) {
    this.scope = scope;
    this.query = query;
    this.views = views;
    this.page = page;
    this.now = now;
    this.encoder = scope.encoder(query, views);
    ObjectKey after = page == null ? null : page.token().after();
    this.pipeline = new Pipeline(scope, query, views, after, now, encoder, sorts);
    this.source = pipeline.items();
  }

  Cost cost() {
    return pipeline.cost();
  }

  /** For a get: whether its object has at most so many stored bytes. */
  boolean isOfAtMost(int bytes) {
    return pipeline.objectBytes() <= bytes;
  }

  /** The rows of a result that is known to have so many. */
  Iterable<? extends Document> rows(long count) {
    return pipeline.cut(pipeline.inOrder().rows(), count);
  }

  /**
   * The result, if what earlier queries have left makes it quick enough for an event loop. That
   * cannot be foreseen, so it is tried, and given up as soon as it has taken too much.
   */
  @Nullable Result tryQuickly(RetainedViews retained) {
    boolean mayBeQuick = pipeline.mayBeQuick() && !query.filter().fields().dependsOnTime();
    return mayBeQuick
        ? pipeline.allowance().attempt(Cost.TRIVIAL.most(), () -> run(retained))
        : null;
  }

  Result run(RetainedViews retained) {
    Pipeline.Ordered ordered = pipeline.inOrder();
    Iterable<? extends Document> rows = ordered.rows();
    Iterator<? extends Document> rest = rows.iterator();
    long skipped = Pipeline.skip(rest, pipeline.offset());
    Encoded items = new Encoded();
    for (long limit = pipeline.limit(); items.count < limit && rest.hasNext(); ) {
      items.addNext(rest);
    }

    long version =
        query.isForOneObject() && items.last != null && !encoder.isTagged()
            ? Long.parseLong(ObjectMeta.version(items.last.json()).text())
            : listVersion();
    ListMeta meta = ListMeta.at(version);
    Long total = null;
    Long remaining = null;
    if (query.limitMeansFirstN()) {
      long left = Pipeline.skip(rest, Long.MAX_VALUE) + ordered.omitted();
      total = query.isForOneObject() ? null : (Long) total(rows, skipped + items.count + left);
      remaining = query.limit() == 0 ? null : (Long) left;
    } else if (items.last instanceof StoredObject last && rest.hasNext()) {
      Long left =
          query.filter().hasSelectors() ? null : (Long) (pipeline.candidates() - items.count);
      meta = new ListMeta(version, issueToken(retained, last.key()), left);
    } else if (page != null) {
      retained.finish(scope.only().reach(query), page);
    }
    List<byte[]> pieces = items.between(encoder.head(meta), encoder.tail());
    // Neither the first page of a longer list nor its last is the list.
    String etag =
        encoder.isTagged() && page == null && meta.continueToken() == null
            ? etag(items.content, total)
            : null;

    // An iterator has an item, and the next one while it is made.
    long workingBytes = 2 * items.largestMade;
    Iterable<? extends Document> sent =
        pieces == null && items.rows != null
            ? List.copyOf(items.rows)
            : pipeline.cut(rows, items.count);
    boolean isListed = sent instanceof List;
    long sharedBytes =
        (isListed ? REFERENCE_BYTES * items.count : 0) + items.groupBytes + ownBytes();
    return new Result(
        new Body(
            source,
            meta,
            views,
            sent::iterator,
            items.count,
            workingBytes,
            sharedBytes,
            isListed && items.isVerbatim),
        pieces,
        null,
        pieces != null ? Json.length(pieces) : Result.UNMEASURED,
        new Summary(
            etag, total, remaining, etag == null ? Lifetime.UNLIMITED : pipeline.lifetime()),
        pipeline.offset() == 0 || isListed ? Cost.LOW : cost());
  }

  /** The rows before the cut. For the one row of {@code count=true}, the objects that it counts. */
  private long total(Iterable<? extends Document> rows, long count) {
    Grouping grouping = query.grouping();
    return grouping != null
            && grouping.keys().isEmpty()
            && rows.iterator().next() instanceof Grouper.Row only
        ? only.count()
        : count;
  }

  private long listVersion() {
    return page == null ? ReadScope.version(views) : page.token().version();
  }

  private long ownBytes() {
    return page == null ? 0 : page.ownBytes();
  }

  private String issueToken(RetainedViews retained, ObjectKey last) {
    Reach reach = scope.only().reach(query);
    long reached = page == null ? View.highestVersion(views) : page.token().reached();
    long asOf = query.filter().fields().dependsOnTime() ? now.toEpochMilli() : 0;
    ContinueToken token =
        new ContinueToken(
            listVersion(), reached, reach.checksum(views), retained.now(), asOf, last);
    retained.retain(reach, new Page(token, views, ownBytes()), page == null);
    return token.encode(scope.only(), query);
  }

  /** A client that pages by offset shows the total, so for it that is a part of the answer. */
  private String etag(Fingerprint items, @Nullable Long total) {
    if (query.offset() != null && total != null) {
      items.add(total);
    }
    byte[] head = encoder.head(ListMeta.at(0));
    return "W/\"" + HexFormat.of().toHexDigits(items.endWith(head)) + "\"";
  }

  /** Encodes rows one by one, and keeps their bytes for as long as those are few. */
  private final class Encoded {
    final Fingerprint content = new Fingerprint();
    long count;
    long largestMade;
    long groupBytes;
    @Nullable Document last;
    final boolean isVerbatim = encoder.recipe().isEmpty();

    /** Null if they are too many, or if their items are found through a selection's cursor. */
    @Nullable List<Document> rows = isVerbatim ? new ArrayList<>() : null;

    private final byte[] separator = encoder.separator();
    private final List<byte[]> pieces =
        new ArrayList<>(2 * Math.min(pipeline.candidates(), 512) + 2);
    private long length;

    Encoded() {
      pieces.add(Encoder.NOTHING);
    }

    void addNext(Iterator<? extends Document> rest) {
      Document row = rest.next();
      Interruption.check();
      encoder.checkCount(++count);
      last = row;
      rows = count > MAX_KEPT_ROWS ? null : rows;
      if (rows != null) {
        rows.add(row);
      }
      groupBytes += row instanceof Grouper.Row ? Grouper.GROUP_BYTES + row.json().length : 0;
      if (length > MAX_KEPT_BYTES && !encoder.isTagged()) {
        pipeline.allowance().spend(2 * Allowance.STEP);
        largestMade = Math.max(largestMade, row.json().length);
        return;
      }
      Item item = source.of(row, rest);
      largestMade = isVerbatim ? 0 : Math.max(largestMade, item.heapBytes());
      content.add(item.fingerprint());
      if (length <= MAX_KEPT_BYTES) {
        pieces.add(count == 1 ? Encoder.NOTHING : separator);
        length += (count == 1 ? 0 : separator.length) + item.addTo(pieces);
      }
    }

    /** The whole body, or null if it is too long to have been kept. */
    @Nullable List<byte[]> between(byte[] head, byte[] tail) {
      pieces.set(0, head);
      pieces.add(tail);
      return length <= MAX_KEPT_BYTES ? pieces : null;
    }
  }
}
