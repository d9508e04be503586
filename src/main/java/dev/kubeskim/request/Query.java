package dev.kubeskim.request;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.FieldSelector;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that decides a response's content. Equal queries share cached responses and long polls.
 *
 * @param name the object of a get; empty otherwise
 * @param limit zero for none
 */
public record Query(
    Filter filter,
    String name,
    boolean single,
    OutputFormat format,
    List<Column> columns,
    String includeObject,
    List<SortKey> sortBy,
    long limit) {

  /** Whether {@code limit} means the first N rather than a page. */
  public boolean limitMeansFirstN() {
    return !sortBy.isEmpty() || format == OutputFormat.ROWS || format == OutputFormat.TSV;
  }

  public Query withoutLimit() {
    return new Query(filter, name, single, format, columns, includeObject, sortBy, 0);
  }

  public boolean isForOneObject() {
    return single || !name.isEmpty();
  }

  /** Whether the change is to an object that the query selects, or did. */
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
    return Stream.of(
            filter.fields().conditions().stream().map(FieldSelector.Condition::path),
            columns.stream().map(Column::path),
            sortBy.stream().map(SortKey::path))
        .flatMap(paths -> paths)
        .anyMatch(ObjectMeta.VERSION::isWithin);
  }
}
