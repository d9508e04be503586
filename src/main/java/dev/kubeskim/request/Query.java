package dev.kubeskim.request;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.Condition;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that decides a response's content, in the order of the stages: select, group, order, cut and
 * encode. Equal queries share cached responses and long polls.
 *
 * @param name the object of a get; empty otherwise
 * @param grouping if there is one, the later stages have paths into its rows
 * @param offset null if the request gives none
 * @param limit zero for none
 * @param manyKinds whether the list is over several resources
 */
public record Query(
    Filter filter,
    String name,
    boolean single,
    @Nullable Grouping grouping,
    List<SortKey> sortBy,
    @Nullable Long offset,
    long limit,
    OutputFormat format,
    List<Column> columns,
    @Nullable Gauge gauge,
    String includeObject,
    boolean manyKinds) {

  /** About the most heap that a query takes for each character of its text. */
  public static final int BYTES_A_CHARACTER = 32;

  /**
   * A path that is read from objects, and the parameter that has it.
   *
   * @param needsAll false if the parameter makes do with a part of what is under the path
   */
  public record Use(String parameter, FieldPath path, boolean needsAll) {}

  /** Whether {@code limit} means the first N rather than a page. */
  public boolean limitMeansFirstN() {
    return !sortBy.isEmpty() || format.isFlat() || manyKinds;
  }

  public Query withoutLimit() {
    return new Query(
        filter,
        name,
        single,
        grouping,
        sortBy,
        offset,
        0,
        format,
        columns,
        gauge,
        includeObject,
        manyKinds);
  }

  public boolean isForOneObject() {
    return single || !name.isEmpty();
  }

  /** Whether the change is to an object that the query selects, did, or with time may. */
  public boolean selects(Change change) {
    return selects(change.previous()) || selects(change.next());
  }

  private boolean selects(@Nullable StoredObject object) {
    return object != null
        && (name.isEmpty() || name.equals(object.name()))
        && filter.matches(object);
  }

  /** Whether a write that changes nothing but an object's version could change the ETag. */
  public boolean readsVersions() {
    return uses().stream().map(Use::path).anyMatch(ObjectMeta.VERSION::isWithin);
  }

  /** Every path that it reads from objects. */
  public List<Use> uses() {
    List<Use> uses = new ArrayList<>();
    for (Condition term : filter.fields().conditions()) {
      String parameter = term instanceof Condition.HasValue ? "value" : "fieldSelector";
      uses.add(new Use(parameter, term.path(), true));
    }
    if (grouping != null) {
      grouping.keys().forEach(key -> uses.add(new Use("groupBy", key.path(), true)));
    } else {
      columns.forEach(column -> uses.add(new Use("fields", column.path(), false)));
      sortBy.forEach(key -> uses.add(new Use("sortBy", key.path(), true)));
    }
    return uses;
  }
}
