package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.LabelSelector;
import org.jspecify.annotations.Nullable;

/**
 * A watcher that is woken only for the writes that it may select. It remembers where in the change
 * log those are, so that the watcher need not read the others, and loses nothing when the log drops
 * them.
 */
public final class Subscription {
  private static final long NONE = Long.MAX_VALUE;

  // No label has these keys, since a label's key begins with a letter or a digit.
  static final Term ANY = new Term("", "");
  static final String NAME = ".name";
  static final String NAMESPACE = ".namespace";
  static final String FIELD = "=";

  final Runnable listener;
  private final Publisher publisher;
  private final Filter filter;

  /** The field that it is indexed by, if it is. */
  final @Nullable FieldPath field;

  // Every entry that may concern the watcher, and that it has not passed, is from first to last.
  private long first = NONE;
  private long last = -1;

  Subscription(Publisher publisher, Runnable listener, Filter filter, @Nullable FieldPath field) {
    this.field = field;
    this.publisher = publisher;
    this.listener = listener;
    this.filter = filter;
  }

  /** Its watcher must read no further, since no later write is marked. */
  public void cancel() {
    publisher.unsubscribe(this);
  }

  /** A field that the filter requires to have one value, unless it names one object anyway. */
  static @Nullable FieldPath requiredField(Filter filter) {
    if (filter.fields().required(ObjectMeta.NAME) == null) {
      for (Condition term : filter.fields().conditions()) {
        if (term instanceof Condition.Equality equality
            && !equality.negated()
            && !equality.path().equals(ObjectMeta.NAMESPACE)) {
          return equality.path();
        }
      }
    }
    return null;
  }

  /** What every object that it selects has, as far as an index can tell. */
  Term trigger() {
    if (field != null) {
      return new Term(FIELD + field, requireNonNull(filter.fields().required(field)));
    }
    String name = filter.fields().required(ObjectMeta.NAME);
    if (name != null) {
      return new Term(NAME, name);
    }
    for (LabelSelector.Requirement label : filter.labels().requirements()) {
      if (label.operator() == LabelSelector.Operator.IN && label.values().size() == 1) {
        return new Term(label.key(), label.values().iterator().next());
      }
    }
    String namespace = Filter.onlyNamespace(filter.namespace(), filter.fields());
    return namespace == null ? ANY : new Term(NAMESPACE, namespace);
  }

  /**
   * The writer asks this, so it leaves the field selector, which reads the JSON, to the watcher.
   */
  boolean maySelect(StoredObject object) {
    return filter.matchesApartFromFields(object);
  }

  /** Notes entries that may concern it. The writer does so before any view has them. */
  synchronized void mark(long from, long to) {
    if (from <= to) {
      first = Math.min(first, from);
      last = Math.max(last, to);
    }
  }

  /**
   * The next position from which the watcher must read, or {@code end} if there is none before it.
   *
   * @param position that of the first entry that the watcher has not dealt with
   * @param end the position of a view that was taken before this call
   */
  public synchronized long next(long position, long end) {
    if (last < position) {
      first = NONE;
    }
    return Math.max(position, Math.min(first, end));
  }
}
