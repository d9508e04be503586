package dev.kubeskim.cli;

import dev.kubeskim.cache.FieldWeights;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Tally;
import dev.kubeskim.meta.ResourceType;
import java.util.List;

/** What one resource would hold. {@link Tally} says what the figures mean. */
record Measurement(
    ResourceSpec spec,
    ResourceType type,
    long objects,
    long heldBytes,
    long weight,
    long heapBytes,
    FieldWeights fields) {

  static Measurement empty(ResourceSpec spec, ResourceType type) {
    return new Measurement(spec, type, 0, 0, 0, 0, new FieldWeights(0, List.of()));
  }

  /** With one more of its stores. */
  Measurement plus(Tally store) {
    return new Measurement(
        spec,
        type,
        objects + store.objects(),
        heldBytes + store.heldBytes(),
        weight + store.weight(),
        heapBytes + store.heapBytes(),
        FieldWeights.sum(List.of(fields, store.fieldWeights())));
  }
}
