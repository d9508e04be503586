package dev.kubeskim.query;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.Interruption;
import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.json.Json;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Query;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Selects, orders, cuts and encodes for one query. Making one only plans; {@link #run} works. */
final class QueryPlan {
  /** A body up to this size is made once and written at once. */
  static final int MAX_KEPT_BYTES = 512 << 10;

  private static final int REFERENCE_BYTES = 4;

  private final ResourceScope scope;
  private final Query query;
  private final List<View> views;
  private final @Nullable Page page;
  private final Encoder encoder;
  private final Iterable<StoredObject> matches;
  private final int candidates;
  private final Cost cost;
  private final SortMemory sorts;

  /** Plans the whole result, or its first page, or else the later page that is given. */
  QueryPlan(
      ResourceScope scope, Query query, List<View> views, @Nullable Page page, SortMemory sorts) {
    this.sorts = sorts;
    this.scope = scope;
    this.query = query;
    this.views = views;
    this.page = page;
    this.encoder = Encoder.of(query, scope.resource().shape(), views.get(0).type());
    if (query.name().isEmpty()) {
      ObjectKey after = page == null ? null : page.token().after();
      Selection selection = new Selection(views, query.filter(), after);
      this.matches = selection;
      this.candidates = selection.candidates();
      this.cost = Cost.of(query, encoder, selection, limit());
    } else {
      StoredObject object = named();
      this.matches = List.of(object);
      this.candidates = 1;
      this.cost = Cost.of((long) object.json().length * Cost.effort(query, encoder));
    }
  }

  Cost cost() {
    return cost;
  }

  /** For a get: whether its object has at most so many stored bytes. */
  boolean isOfAtMost(int bytes) {
    return matches.iterator().next().json().length <= bytes;
  }

  private long limit() {
    return query.limit() == 0 ? Long.MAX_VALUE : query.limit();
  }

  private StoredObject named() {
    View view = views.get(0);
    String namespace = requireNonNullElse(query.filter().namespace(), "");
    StoredObject object = view.snapshot().get(namespace, query.name());
    if (object == null) {
      throw unlessRefused(StatusException.noSuchObject(view.type(), query.name(), scopeNote()));
    }
    return object;
  }

  /** An object is not called missing where it may be one that there was no memory for. */
  private StatusException unlessRefused(StatusException notFound) {
    return views.stream()
        .map(View::store)
        .filter(Store::wasRefusedMemory)
        .findFirst()
        .map(store -> "the cache cannot tell whether it exists: " + store.status().reason())
        .map(StatusException::unavailable)
        .orElse(notFound);
  }

  private String scopeNote() {
    ResourceSpec spec = scope.resource().spec();
    String and = spec.labelSelector().isEmpty() || spec.fieldSelector().isEmpty() ? "" : " and ";
    String selectors = spec.labelSelector() + and + spec.fieldSelector();
    return selectors.isEmpty() ? "" : " among the cached objects, which match " + selectors;
  }

  /** The objects that match, in the result's order. Chunked and cached bodies use this too. */
  private Iterable<StoredObject> inOrder() {
    return query.single() ? List.of(theOnlyMatch()) : query.sortBy().isEmpty() ? matches : sorted();
  }

  private List<StoredObject> sorted() {
    List<StoredObject> objects = new ArrayList<>();
    matches.forEach(objects::add);
    Reservation memory = sorts.reserve(cost, objects.size());
    try {
      Sorter.sort(objects, query.sortBy());
    } finally {
      memory.release();
    }
    return objects;
  }

  /** The objects of a result that is known to have so many. */
  Iterable<StoredObject> objects(long count) {
    return cut(inOrder(), count);
  }

  /** Lets go of the part of a sorted list that the limit leaves out. */
  private static Iterable<StoredObject> cut(Iterable<StoredObject> objects, long count) {
    return objects instanceof List<StoredObject> all && all.size() > count
        ? List.copyOf(all.subList(0, (int) count))
        : objects;
  }

  Result run(RetainedViews retained) {
    Iterable<StoredObject> objects = inOrder();
    long limit = limit();
    Fingerprint content = new Fingerprint();
    byte[] separator = encoder.separator();
    List<byte[]> pieces = new ArrayList<>(2 * Math.min(candidates, 512) + 2);
    pieces.add(Encoder.NOTHING);
    long length = 0;
    long count = 0;
    long largestMade = 0;
    StoredObject last = null;
    Iterator<StoredObject> rest = objects.iterator();
    for (; count < limit && rest.hasNext(); count++) {
      Interruption.check();
      last = rest.next();
      if (length > MAX_KEPT_BYTES && !encoder.isTagged()) {
        largestMade = Math.max(largestMade, last.json().length);
        continue;
      }
      byte[] item = encoder.item(last.json());
      largestMade = Math.max(largestMade, item == last.json() ? 0 : item.length);
      content.add(encoder.fingerprint(last, item));
      if (length <= MAX_KEPT_BYTES) {
        pieces.add(count == 0 ? Encoder.NOTHING : separator);
        pieces.add(item);
        length += (count == 0 ? 0 : separator.length) + item.length;
      }
    }

    long version =
        query.isForOneObject() && last != null && !encoder.isTagged()
            ? Long.parseLong(ObjectMeta.version(last.json()).text())
            : listVersion();
    ListMeta meta = ListMeta.at(version);
    Long remaining = null;
    if (query.limitMeansFirstN()) {
      remaining = query.limit() == 0 ? null : (Long) count(rest);
    } else if (last != null && rest.hasNext()) {
      Long left = query.filter().hasSelectors() ? null : (Long) (candidates - count);
      meta = new ListMeta(version, issueToken(retained, last.key()), left);
    } else if (page != null) {
      retained.finish(Reach.of(query.filter()), page);
    }

    pieces.set(0, encoder.head(meta));
    pieces.add(encoder.tail());

    // An iterator has an item, and the next one while it is made.
    long workingBytes = 2 * largestMade;
    long orderBytes = query.sortBy().isEmpty() ? 0 : REFERENCE_BYTES * count;
    long sharedBytes = orderBytes + ownBytes();
    boolean kept = length <= MAX_KEPT_BYTES;
    return new Result(
        new Body(encoder, meta, views, cut(objects, count), count, workingBytes, sharedBytes),
        kept ? pieces : null,
        null,
        kept ? Json.length(pieces) : Result.UNMEASURED,
        encoder.isTagged() && meta.continueToken() == null ? etag(content) : null,
        remaining,
        Cost.LOW);
  }

  private long listVersion() {
    return page == null ? View.lowestVersion(views) : page.token().version();
  }

  private long ownBytes() {
    return page == null ? 0 : page.ownBytes();
  }

  private String issueToken(RetainedViews retained, ObjectKey last) {
    Reach reach = Reach.of(query.filter());
    long reached = page == null ? View.highestVersion(views) : page.token().reached();
    ContinueToken token =
        new ContinueToken(listVersion(), reached, reach.checksum(views), retained.now(), last);
    retained.retain(reach, new Page(token, views, ownBytes()), page == null);
    return token.encode(scope, query);
  }

  private String etag(Fingerprint items) {
    byte[] head = encoder.head(ListMeta.at(0));
    return "W/\"" + HexFormat.of().toHexDigits(items.endWith(head)) + "\"";
  }

  private StoredObject theOnlyMatch() {
    String type = views.get(0).type().qualifiedName();
    Iterator<StoredObject> all = matches.iterator();
    if (!all.hasNext()) {
      throw unlessRefused(StatusException.notFound("no " + type + " match" + scopeNote()));
    }
    StoredObject first = all.next();
    long others = count(all);
    if (others > 0) {
      throw new StatusException(
          409, "Conflict", (others + 1) + " " + type + " match, but single=true needs one");
    }
    return first;
  }

  private static long count(Iterator<StoredObject> objects) {
    long count = 0;
    for (; objects.hasNext(); objects.next()) {
      count++;
    }
    return count;
  }
}
