package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.cache.Allowance;
import dev.kubeskim.cache.FieldColumn;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Selection;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.encode.Encoder;
import dev.kubeskim.encode.Items;
import dev.kubeskim.json.Cell;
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
  /**
   * The rows in their order.
   *
   * @param omitted how many more would follow, which the cut has no use for
   */
  record Ordered(Iterable<? extends Document> rows, long omitted) {}

  private final ReadScope scope;
  private final Query query;
  private final List<View> views;
  private final Instant now;
  private final Encoder encoder;
  private final SortMemory sorts;
  private final Iterable<StoredObject> matches;

  /** Null for a get. */
  private final @Nullable Selection selection;

  private final Allowance allowance;
  private final List<FieldColumn<Cell>> groupColumns = new ArrayList<>(0);

  /** Empty unless the first objects are to be found by a {@link Ranking}. */
  private final List<FieldColumn<SortValue>> rankColumns = new ArrayList<>(0);

  private @Nullable Cost cost;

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
    this.encoder = encoder;
    this.selection = query.name().isEmpty() ? select(query.filter().at(now), after) : null;
    this.matches = selection != null ? selection : List.of(named());
    this.allowance = selection != null ? selection.allowance() : new Allowance();
    if (selection != null && selection.candidates() > 0) {
      findColumns(selection);
    }
  }

  private void findColumns(Selection from) {
    Grouping grouping = query.grouping();
    if (grouping != null) {
      grouping
          .keys()
          .forEach(key -> groupColumns.add(from.column(new FieldColumn.Cells(key.path()))));
    } else if (!query.sortBy().isEmpty()) {
      // A ranking holds every key of its objects, and a sort one key of all objects.
      long most = from.candidates() / 2 / query.sortBy().size();
      if (offset() < most && limit() <= most - offset()) {
        query
            .sortBy()
            .forEach(key -> rankColumns.add(from.column(new SortValue.Reader(key.path()))));
      }
    }
  }

  private Selection select(Filter filter, @Nullable ObjectKey after) {
    return new Selection(views, filter, after, view -> scope.resourceOf(view).allowed());
  }

  /** The most that it may cost, which is when nothing has been kept from earlier queries. */
  Cost cost() {
    if (cost == null) {
      cost =
          selection != null
              ? Cost.of(query, encoder, selection, query.grouping() == null ? limit() : 1)
              : Cost.of((long) objectBytes() * Cost.effort(query, encoder));
    }
    return cost;
  }

  /** The means to encode its rows. */
  Items items() {
    boolean areSelected = query.grouping() == null && query.sortBy().isEmpty() && !query.single();
    return selection != null && selection.candidates() > 0 && areSelected
        ? new Items(encoder, selection)
        : new Items(encoder, allowance);
  }

  /** What all its work is counted against, except that of {@link #lifetime}. */
  Allowance allowance() {
    return allowance;
  }

  /** Whether it may take far less than its {@link #cost}, since it need not read the objects. */
  boolean mayBeQuick() {
    Grouping grouping = query.grouping();
    return selection != null
        && (selection.hasKeptValues() || (grouping != null && grouping.keys().isEmpty()));
  }

  /** How many objects will be tested. With no selectors, all of them match. */
  int candidates() {
    return selection == null ? 1 : selection.candidates();
  }

  long offset() {
    return requireNonNullElse(query.offset(), 0L);
  }

  long limit() {
    return query.limit() == 0 ? Long.MAX_VALUE : query.limit();
  }

  /** For a get: its object's stored size. */
  int objectBytes() {
    return matches.iterator().next().json().length;
  }

  /** Selects, groups and orders. Unless there is an order to make, objects are found lazily. */
  Ordered inOrder() {
    if (!rankColumns.isEmpty()) {
      return ranked();
    }
    Grouping grouping = query.grouping();
    Iterable<? extends Document> rows =
        grouping != null ? groups(grouping) : query.single() ? List.of(theOnlyMatch()) : matches;
    return new Ordered(query.sortBy().isEmpty() ? rows : sorted(rows), 0);
  }

  private List<Grouper.Row> groups(Grouping grouping) {
    List<Grouper.Row> rows =
        new Grouper(groupColumns, query.format().isText(), sorts.share(), allowance)
            .group(requireNonNull(selection));
    return rows.isEmpty() && grouping.keys().isEmpty() ? List.of(Grouper.Row.OF_NOTHING) : rows;
  }

  private Ordered ranked() {
    int places = (int) (offset() + limit());
    Ranking ranking = new Ranking(query.sortBy(), rankColumns, places, allowance);
    Reservation memory = reserveToSort(places * rankColumns.size());
    try {
      List<StoredObject> first = ranking.rank(requireNonNull(selection));
      return new Ordered(first, ranking.seen() - first.size());
    } finally {
      memory.release();
    }
  }

  private List<Document> sorted(Iterable<? extends Document> rows) {
    List<Document> sorted = new ArrayList<>();
    for (Document row : rows) {
      allowance.spend(Cost.ofSorting(query, row));
      sorted.add(row);
    }
    Reservation memory = reserveToSort(sorted.size());
    try {
      Sorter.sort(sorted, query.sortBy());
    } finally {
      memory.release();
    }
    return sorted;
  }

  private Reservation reserveToSort(int values) {
    return sorts.reserve(allowance.isLimited() ? Cost.TRIVIAL : cost(), values);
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
