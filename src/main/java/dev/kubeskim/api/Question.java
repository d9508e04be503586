package dev.kubeskim.api;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Filter;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.selector.FieldSelector;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that decides the content of an answer. Equal questions have equal answers.
 *
 * @param name the object of a get; empty otherwise
 * @param limit zero for none
 */
record Question(
    Filter filter,
    String name,
    boolean single,
    Representation representation,
    List<Column> columns,
    String includeObject,
    List<SortKey> sortBy,
    long limit) {

  /** Whether {@code limit} means the first N rather than a page. */
  boolean isRanking() {
    return !sortBy.isEmpty()
        || representation == Representation.ROWS
        || representation == Representation.TSV;
  }

  boolean isForOneObject() {
    return single || !name.isEmpty();
  }

  /** Whether the change is to an object that the question selects, or did. */
  boolean selects(Change change) {
    return selects(change.previous()) || selects(change.next());
  }

  private boolean selects(@Nullable StoredObject object) {
    return object != null
        && (name.isEmpty() || name.equals(object.name()))
        && filter.matches(object);
  }

  /** Whether a write that changes nothing but an object's version could change the ETag. */
  boolean readsVersions() {
    return Stream.of(
            filter.fields().conditions().stream().map(FieldSelector.Condition::path),
            columns.stream().map(Column::path),
            sortBy.stream().map(SortKey::path))
        .flatMap(paths -> paths)
        .anyMatch(Metadata.VERSION::isWithin);
  }

  /** Refuses a question about fields that the cache does not hold, which would look absent. */
  void checkAgainst(ResourceSpec spec) {
    Retention retention = spec.retention();
    for (FieldSelector.Condition condition : filter.fields().conditions()) {
      check(spec, "fieldSelector", condition.path(), retention.hides(condition.path()));
    }
    for (Column column : columns) {
      check(spec, "fields", column.path(), retention.hidesAllOf(column.path()));
    }
    for (SortKey key : sortBy) {
      check(spec, "sortBy", key.path(), retention.hides(key.path()));
    }
  }

  private static void check(
      ResourceSpec spec, String parameter, FieldPath path, @Nullable String hiddenBy) {
    if (hiddenBy != null) {
      throw StatusException.badParameter(
          parameter, path + " is trimmed away by " + spec.key(hiddenBy));
    }
  }
}
