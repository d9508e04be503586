package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A {@link Snapshot} in the making, which knows after each object what it takes of the heap. */
final class Draft {
  private final List<FieldPath> indexed;
  private final List<StoredObject> objects = new ArrayList<>();
  private final Set<String> namespaces = new HashSet<>();
  private final Index.Builder labels = new Index.Builder(Snapshot::labelTerms);
  private final Index.Builder fields;
  private long weight;
  private long objectBytes;
  private long sharedBytes;

  Draft(List<FieldPath> indexed) {
    this.indexed = indexed;
    this.fields = new Index.Builder(Snapshot.fieldTerms(indexed));
  }

  /**
   * @param shared whether the earlier snapshot has this very object
   * @param earlier the snapshot that is being replaced, whose labels are used again
   */
  void add(StoredObject object, boolean shared, @Nullable Snapshot earlier) {
    objects.add(object);
    weight += object.weight();
    objectBytes += HeapCost.of(object);
    objectBytes += namespaces.add(object.namespace()) ? HeapCost.of(object.namespace()) : 0;
    sharedBytes += shared ? HeapCost.alone(object) : 0;
    labels.add(object, earlier == null ? null : earlier.labels);
    fields.add(object, earlier == null ? null : earlier.fields);
    object.shareLabels(labels::known);
  }

  List<StoredObject> objects() {
    return objects;
  }

  long weight() {
    return weight;
  }

  /** What the snapshot will take. */
  long heapBytes() {
    return objectBytes + labels.heapBytes() + fields.heapBytes();
  }

  /** The most that it takes beside the earlier snapshot, up to the end of {@link #toSnapshot}. */
  long ownBytes() {
    return objectBytes
        - sharedBytes
        + (long) HeapCost.SCAFFOLD_OF_OBJECT * objects.size()
        + labels.ownBytes()
        + fields.ownBytes();
  }

  /** It can be called once, and throws {@link IllegalArgumentException} if two have one key. */
  Snapshot toSnapshot() {
    objects.sort(StoredObject.KEY_ORDER);
    for (int i = 1; i < objects.size(); i++) {
      if (StoredObject.KEY_ORDER.compare(objects.get(i - 1), objects.get(i)) == 0) {
        throw new IllegalArgumentException("the list has one object twice");
      }
    }
    return new Snapshot(objects, labels.build(), fields.build(), indexed, objectBytes);
  }
}
