package dev.kubeskim.cache;

import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The measurements of some objects, which outlast them.
 *
 * @param heldBytes the size of their JSON
 * @param receivedBytes the same before trimming, which is what a list of them reads
 * @param weight what counts against {@code max-bytes}
 * @param heapBytes what counts against the pool
 * @param complete false if there may be more objects than were measured
 */
public record Need(
    long objects,
    long heldBytes,
    long receivedBytes,
    long weight,
    long heapBytes,
    FieldWeights fields,
    boolean complete) {
  static final Need UNKNOWN = new Need(0, 0, 0, 0, 0, FieldWeights.NONE, false);

  static Need of(Snapshot snapshot) {
    return of(snapshot, FieldWeights.of(List.of(snapshot)));
  }

  static Need of(Snapshot all, FieldWeights fields) {
    return new Need(
        all.size(), all.bytes(), all.receivedBytes(), all.weight, all.heapBytes(), fields, true);
  }

  Need plusHeap(long bytes) {
    return new Need(objects, heldBytes, receivedBytes, weight, heapBytes + bytes, fields, complete);
  }

  static Need sum(List<Need> parts) {
    return new Need(
        sum(parts, Need::objects),
        sum(parts, Need::heldBytes),
        sum(parts, Need::receivedBytes),
        sum(parts, Need::weight),
        sum(parts, Need::heapBytes),
        FieldWeights.sum(parts.stream().map(Need::fields).toList()),
        parts.stream().allMatch(Need::complete));
  }

  private static long sum(List<Need> parts, ToLongFunction<Need> measure) {
    return parts.stream().mapToLong(measure).sum();
  }
}
