package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.json.Document;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Grouping;
import dev.kubeskim.request.Query;
import dev.kubeskim.selector.FieldSelector;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stages of a query before its encoding: select, group, order and cut. Each takes whatever the
 * one before it gives. Making a pipeline only plans it.
 */
final class Pipeline {
  private final ReadScope scope;
  private final Query query;
  private final List<View> views;
  private final Instant now;
  private final SortMemory sorts;
  private final Iterable<StoredObject> matches;
  private final int candidates;
  private final Cost cost;

  /** It selects only the keys that follow {@code after}. */
  Pipeline(
      ReadScope scope,
      Query query,
      List<View> views,
      @Nullable ObjectKey after,
      Instant now,
      Encoder encoder,
      SortMemory sorts) {
    this.scope = scope;
    this.query = query;
    this.views = views;
    this.now = now;
    this.sorts = sorts;
    if (query.name().isEmpty()) {
      Selection selection = select(query.filter().at(now), after);
      this.matches = selection;
      this.candidates = selection.candidates();
      this.cost = Cost.of(query, encoder, selection, query.grouping() == null ? limit() : 1);
    } else {
      StoredObject object = named();
      this.matches = List.of(object);
      this.candidates = 1;
      this.cost = Cost.of((long) object.json().length * Cost.effort(query, encoder));
    }
  }

  private Selection select(Filter filter, @Nullable ObjectKey after) {
    return new Selection(views, filter, after, view -> scope.resourceOf(view).allowed());
  }

  Cost cost() {
    return cost;
  }

  /** How many objects will be tested. With no selectors, all of them match. */
  int candidates() {
    return candidates;
  }

  long offset() {
    return requireNonNullElse(query.offset(), 0L);
  }

  long limit() {
    return query.limit() == 0 ? Long.MAX_VALUE : query.limit();
  }

  /** For a get: whether its object has at most so many stored bytes. */
  boolean isOfAtMost(int bytes) {
    return matches.iterator().next().json().length <= bytes;
  }

  /** Selects, groups and orders. Unless there is an order to make, objects are found lazily. */
  Iterable<? extends Document> inOrder() {
    Iterable<StoredObject> selected = query.single() ? List.of(theOnlyMatch()) : matches;
    Grouping grouping = query.grouping();
    Iterable<? extends Document> rows =
        grouping == null
            ? selected
            : new Grouper(grouping, query.format().isText(), sorts.share()).group(selected);
    return query.sortBy().isEmpty() ? rows : sorted(rows);
  }

  private List<Document> sorted(Iterable<? extends Document> rows) {
    List<Document> sorted = new ArrayList<>();
    rows.forEach(sorted::add);
    Reservation memory = sorts.reserve(cost, sorted.size());
    try {
      Sorter.sort(sorted, query.sortBy());
    } finally {
      memory.release();
    }
    return sorted;
  }

  /**
   * The part of {@link #inOrder} from the offset on, for a reader that takes so many. Of a list it
   * lets go of the rest.
   */
  Iterable<? extends Document> cut(Iterable<? extends Document> rows, long count) {
    if (rows instanceof List<? extends Document> all) {
      int from = (int) Math.min(offset(), all.size());
      return all.size() == count ? all : List.copyOf(all.subList(from, from + (int) count));
    }
    return offset() == 0 ? rows : fromOffset(rows);
  }

  private <T extends Document> Iterable<T> fromOffset(Iterable<T> rows) {
    return () -> {
      Iterator<T> rest = rows.iterator();
      skip(rest, offset());
      return rest;
    };
  }

  /** Passes over up to so many, and says how many there were. */
  @CanIgnoreReturnValue
  static long skip(Iterator<?> rows, long most) {
    long count = 0;
    for (; count < most && rows.hasNext(); rows.next()) {
      count++;
    }
    return count;
  }

  /** How long the same objects go on matching. It reads all that may match at some time. */
  Lifetime lifetime() {
    FieldSelector fields = query.filter().fields();
    if (!fields.dependsOnTime()) {
      return Lifetime.UNLIMITED;
    }
    Instant until = Instant.MAX;
    for (StoredObject object : select(query.filter(), null)) {
      Instant change = fields.nextChange(object.json(), now);
      until = change.isBefore(until) ? change : until;
    }
    return new Lifetime(now, until);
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

  private StoredObject theOnlyMatch() {
    String what =
        query.manyKinds()
            ? "objects"
            : requireNonNull(scope.only().resource().type()).qualifiedName();
    Iterator<StoredObject> all = matches.iterator();
    if (!all.hasNext()) {
      throw unlessRefused(StatusException.notFound("no " + what + " match" + scopeNote()));
    }
    StoredObject first = all.next();
    long others = skip(all, Long.MAX_VALUE);
    if (others > 0) {
      throw new StatusException(
          409, "Conflict", (others + 1) + " " + what + " match, but single=true needs one");
    }
    return first;
  }

  /** An object is not called missing where it may be one that there was no memory for. */
  private StatusException unlessRefused(StatusException notFound) {
    return views.stream()
        .filter(view -> view.store().wasRefusedMemory())
        .findFirst()
        .map(view -> scope.resourceOf(view).told(view.store().status().reason()))
        .map(
            reason ->
                StatusException.unavailable("the cache cannot tell whether it exists: " + reason))
        .orElse(notFound);
  }

  private String scopeNote() {
    if (query.manyKinds() || scope.only().isHidden()) {
      return "";
    }
    ResourceSpec spec = scope.only().resource().spec();
    String and = spec.labelSelector().isEmpty() || spec.fieldSelector().isEmpty() ? "" : " and ";
    String selectors = spec.labelSelector() + and + spec.fieldSelector();
    return selectors.isEmpty() ? "" : " among the cached objects, which match " + selectors;
  }
}
