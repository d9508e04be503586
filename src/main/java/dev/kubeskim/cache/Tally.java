package dev.kubeskim.cache;

import java.util.Collection;
import java.util.function.Function;

/**
 * Measures what one store would cost, without holding its objects. Each of a resource's {@code
 * namespaces} has a store with indexes of its own, so each needs its own tally. It is for one
 * thread at a time.
 */
public final class Tally {
  private final Function<StoredObject, Collection<Term>> fieldTerms;
  private final DistinctSum shared = new DistinctSum();
  private final FieldWeights.Scale scale = new FieldWeights.Scale();
  private long objects;
  private long heldBytes;
  private long receivedBytes;
  private long weight;
  private long unsharedBytes;

  public Tally(ResourceSpec spec) {
    this.fieldTerms = Snapshot.fieldTerms(spec.indexes());
  }

  /** Counts an object that the resource's {@link Transform} has made. */
  public void add(StoredObject object) {
    objects++;
    heldBytes += object.json().length;
    receivedBytes += object.receivedSize();
    weight += object.weight();
    unsharedBytes += HeapCost.of(object);
    shared.add("namespace " + object.namespace(), HeapCost.of(object.namespace()));
    for (Term label : object.labels()) {
      add("label ", label);
    }
    fieldTerms.apply(object).forEach(term -> add("field ", term));
    scale.add(object);
  }

  private void add(String index, Term term) {
    shared.add(index + term.key(), HeapCost.of(term.key()));
    shared.add(index + term.key() + '\0' + term.value(), HeapCost.of(term));
  }

  public long objects() {
    return objects;
  }

  /** The size of the objects' JSON. */
  public long heldBytes() {
    return heldBytes;
  }

  long receivedBytes() {
    return receivedBytes;
  }

  /** What counts against {@code max-bytes}: the JSON, and any unusual load on the indexes. */
  public long weight() {
    return weight;
  }

  /** What the objects take on the heap, with their labels and indexes. The pool counts this. */
  public long heapBytes() {
    return unsharedBytes + shared.sum();
  }

  public FieldWeights fieldWeights() {
    return scale.scaledTo(heldBytes);
  }

  Need need(boolean complete) {
    return new Need(
        objects, heldBytes, receivedBytes, weight, heapBytes(), fieldWeights(), complete);
  }
}
