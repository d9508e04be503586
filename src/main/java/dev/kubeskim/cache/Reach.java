package dev.kubeskim.cache;

import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.Condition;
import dev.kubeskim.selector.FieldSelector;
import dev.kubeskim.selector.LabelSelector;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The objects that a list needs the right to: those of its namespace, and of the name that it asks
 * for. Its other selectors are no part of an access review. Null stands for any.
 *
 * @param allowed the only namespaces that the caller may list, under {@code allowedOnly}
 */
public record Reach(
    @Nullable String namespace, @Nullable String name, @Nullable Set<String> allowed) {
  public Reach(@Nullable String namespace, @Nullable String name) {
    this(namespace, name, null);
  }

  public static Reach of(Filter filter, @Nullable Set<String> allowed) {
    return new Reach(filter.namespace(), filter.fields().required(ObjectMeta.NAME), allowed);
  }

  public boolean contains(StoredObject object) {
    return side(object) == 0 && (allowed == null || allowed.contains(object.namespace()));
  }

  /** These objects of the view, in key order. */
  public Iterable<StoredObject> objectsOf(View view) {
    FieldSelector fields =
        name == null
            ? FieldSelector.EVERYTHING
            : FieldSelector.EVERYTHING.and(new Condition.Equality(ObjectMeta.NAME, name, false));
    Filter filter = new Filter(namespace, LabelSelector.EVERYTHING, fields);
    return new Selection(List.of(view), filter, null, unused -> allowed);
  }

  /**
   * The sum of these objects' {@link StoredObject#checksum}s, found in O(log n). It is equal in any
   * two processes that hold the same ones, and tells nothing of any other object.
   */
  public long checksum(List<View> views) {
    if (allowed != null) {
      return views.stream().mapToLong(view -> checksumWithin(allowed, view)).sum();
    }
    ToIntFunction<StoredObject> before = object -> side(object) < 0 ? -1 : 1;
    long sum = 0;
    for (View view : views) {
      SortedTree<StoredObject> tree = name == null ? view.snapshot().byKey : view.snapshot().byName;
      sum += tree.sumOfFirst(tree.countUpTo(this::side), StoredObject::checksum);
      sum -= tree.sumOfFirst(tree.countUpTo(before), StoredObject::checksum);
    }
    return sum;
  }

  private long checksumWithin(Set<String> namespaces, View view) {
    String only = namespace != null ? namespace : view.store().namespace();
    return (only == null ? namespaces.stream() : Stream.of(only).filter(namespaces::contains))
        .mapToLong(each -> new Reach(each, name).checksum(List.of(view)))
        .sum();
  }

  /** A probe for the tree by name, or with no name for the tree by key. */
  private int side(StoredObject object) {
    int byName = name == null ? 0 : object.name().compareTo(name);
    return byName != 0 || namespace == null
        ? byName
        : StoredObject.compareNamespaces(object.namespace(), namespace);
  }
}
