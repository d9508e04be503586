package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectKey;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An immutable set of objects with its indexes. A write makes a new one in O(log n). */
public final class Snapshot {
  final SortedTree<StoredObject> byKey;
  final SortedTree<StoredObject> byName;
  final Index labels;
  final Index fields;
  final List<FieldPath> indexed;
  private final long bytes;
  private final long receivedBytes;
  private final long fingerprint;
  final long weight;

  /** What the objects and their namespaces take of the heap, without the indexes' terms. */
  private final long objectBytes;

  /** Builds from objects in key order; see {@link Draft}. */
  Snapshot(
      List<StoredObject> objects,
      Index labels,
      Index fields,
      List<FieldPath> indexed,
      long objectBytes) {
    this.byKey = summed(SortedTree.ofSorted(objects));
    this.byName =
        summed(SortedTree.ofSorted(objects.stream().sorted(StoredObject.NAME_ORDER).toList()));
    this.labels = labels;
    this.fields = fields;
    this.objectBytes = objectBytes;
    this.indexed = indexed;
    this.bytes = objects.stream().mapToLong(object -> object.json().length).sum();
    this.fingerprint = objects.stream().mapToLong(StoredObject::fingerprint).sum();
    this.weight = objects.stream().mapToLong(StoredObject::weight).sum();
    this.receivedBytes = objects.stream().mapToLong(StoredObject::receivedSize).sum();
  }

  /** The earlier snapshot with one object added, replaced or removed. */
  Snapshot(Snapshot earlier, @Nullable StoredObject previous, @Nullable StoredObject next) {
    if (next != null) {
      next.shareLabels(earlier.labels::known);
    }
    this.byKey = replace(earlier.byKey, previous, next, StoredObject.KEY_ORDER);
    this.byName = replace(earlier.byName, previous, next, StoredObject.NAME_ORDER);
    this.labels = earlier.labels.replace(previous, next);
    this.fields = earlier.fields.replace(previous, next);
    this.indexed = earlier.indexed;
    this.bytes = earlier.bytes + growth(previous, next, object -> object.json().length);
    this.fingerprint = earlier.fingerprint + growth(previous, next, StoredObject::fingerprint);
    this.weight = earlier.weight + growth(previous, next, StoredObject::weight);
    this.receivedBytes = earlier.receivedBytes + growth(previous, next, StoredObject::receivedSize);
    this.objectBytes =
        earlier.objectBytes
            + growth(previous, next, HeapCost::of)
            + (previous == null ? namespaceCost(earlier.byKey, requireNonNull(next)) : 0)
            - (next == null ? namespaceCost(byKey, requireNonNull(previous)) : 0);
  }

  /** What an object's namespace takes, unless one of the others is in it too. */
  private static long namespaceCost(SortedTree<StoredObject> others, StoredObject object) {
    String namespace = object.namespace();
    StoredObject neighbour =
        others.find(other -> StoredObject.compareNamespaces(other.namespace(), namespace));
    return neighbour == null ? HeapCost.of(namespace) : 0;
  }

  /** This snapshot with more objects, whose keys it does not have. */
  Snapshot with(Iterable<StoredObject> added) {
    Snapshot result = this;
    for (StoredObject object : added) {
      result = new Snapshot(result, null, object);
    }
    return result;
  }

  /** This snapshot without the objects of other namespaces. It looks once at each of the rest. */
  Snapshot within(Coverage coverage) {
    Snapshot result = this;
    for (int from = 0; from < size(); ) {
      String namespace = requireNonNull(objectAt(from)).namespace();
      int to = endOf(namespace);
      if (!coverage.admits(namespace)) {
        for (Iterator<StoredObject> left = byKey.iterator(from, to); left.hasNext(); ) {
          result = new Snapshot(result, left.next(), null);
        }
      }
      from = to;
    }
    return result;
  }

  private static long growth(
      @Nullable StoredObject previous,
      @Nullable StoredObject next,
      ToLongFunction<StoredObject> size) {
    return (next == null ? 0 : size.applyAsLong(next))
        - (previous == null ? 0 : size.applyAsLong(previous));
  }

  private static SortedTree<StoredObject> replace(
      SortedTree<StoredObject> tree,
      @Nullable StoredObject previous,
      @Nullable StoredObject next,
      Comparator<StoredObject> order) {
    return summed(
        next != null
            ? tree.with(next, previous, order)
            : tree.without(requireNonNull(previous), order));
  }

  /** Equal for any two snapshots of the same objects. */
  long checksum() {
    return byKey.sumOfFirst(byKey.size(), StoredObject::checksum);
  }

  /** The writer adds up the checksums, so that a {@link Reach} finds them ready. */
  private static SortedTree<StoredObject> summed(SortedTree<StoredObject> tree) {
    tree.sumOfFirst(tree.size(), StoredObject::checksum);
    return tree;
  }

  static Collection<Term> labelTerms(StoredObject object) {
    return Arrays.asList(object.labels());
  }

  static Function<StoredObject, Collection<Term>> fieldTerms(List<FieldPath> paths) {
    List<String> keys = paths.stream().map(FieldPath::toString).toList();
    return object -> {
      Set<Term> terms = new HashSet<>();
      for (int i = 0; i < paths.size(); i++) {
        for (JsonValue value : paths.get(i).scalars(JsonValue.of(object.json()))) {
          terms.add(new Term(keys.get(i), value.text()));
        }
      }
      return terms;
    };
  }

  public @Nullable StoredObject get(String namespace, String name) {
    return byKey.find(object -> object.compareKey(namespace, name));
  }

  /** In key order. */
  public Iterable<StoredObject> objects() {
    return byKey;
  }

  /** The object that follows a key, or else the first. Null only if there are none. */
  public @Nullable StoredObject after(@Nullable ObjectKey key) {
    if (size() == 0) {
      return null;
    }
    int before =
        key == null ? 0 : byKey.countUpTo(object -> object.compareKey(key.namespace(), key.name()));
    return byKey.iterator(before % size(), size()).next();
  }

  public boolean hasObjectsIn(String namespace) {
    StoredObject first = after(new ObjectKey(namespace, ""));
    return first != null && first.namespace().equals(namespace);
  }

  /** The namespaces that have objects, in key order. It looks at one object of each. */
  public Stream<String> namespaces() {
    return Stream.iterate(
            objectAt(0), Objects::nonNull, object -> objectAt(endOf(object.namespace())))
        .map(StoredObject::namespace);
  }

  private @Nullable StoredObject objectAt(int index) {
    return index < size() ? byKey.iterator(index, size()).next() : null;
  }

  /** The index after the namespace's last object. */
  private int endOf(String namespace) {
    return byKey.countUpTo(object -> StoredObject.compareNamespaces(object.namespace(), namespace));
  }

  /** The objects that were written last, newest first. It reads every object's version. */
  public List<StoredObject> newest(int count) {
    NavigableMap<Long, StoredObject> newest = new TreeMap<>(Comparator.reverseOrder());
    for (StoredObject object : byKey) {
      newest.put(object.version(), object);
      if (newest.size() > count) {
        newest.pollLastEntry();
      }
    }
    return List.copyOf(newest.values());
  }

  public int size() {
    return byKey.size();
  }

  /** A hash of all the objects, which leaves out their versions. */
  public long fingerprint() {
    return fingerprint;
  }

  /** The size of the objects' JSON as it is held. */
  public long bytes() {
    return bytes;
  }

  /** What the objects take on the heap, with their labels and indexes. The pool counts this. */
  public long heapBytes() {
    return objectBytes + labels.heapBytes() + fields.heapBytes();
  }

  /** The size that the same objects had before they were trimmed. */
  public long receivedBytes() {
    return receivedBytes;
  }
}
