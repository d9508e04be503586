package dev.kubeskim.cache;

import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.JsonValue;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Where a resource's held bytes are, by field path.
 *
 * @param sampled how many objects were read; the bytes are scaled up to all of them
 * @param fields the heaviest first
 */
public record FieldWeights(int sampled, List<Weight> fields) {
  /** The bytes of one field, its key included, summed over the objects. */
  public record Weight(String path, long bytes) {}

  static final FieldWeights NONE = new FieldWeights(0, List.of());

  private static final long SAMPLE_BYTES = 8 << 20;
  private static final int MAX_PATHS = 2000;
  private static final int MAX_KEY_LENGTH = 320;
  private static final int SHOWN = 20;
  private static final FieldPath ANNOTATIONS = FieldPath.of("metadata", "annotations");

  /** Reads an even sample of the objects, two levels deep and into the annotations. */
  public static FieldWeights of(List<Snapshot> snapshots) {
    long held = snapshots.stream().mapToLong(Snapshot::bytes).sum();
    long stride = held / SAMPLE_BYTES + 1;
    Scale scale = new Scale();
    long seen = 0;
    for (Snapshot snapshot : snapshots) {
      for (StoredObject object : snapshot.byKey) {
        if (seen++ % stride == 0) {
          scale.add(object);
        }
      }
    }
    return scale.scaledTo(held);
  }

  /** The weights of several stores together. A field counts where it is among the heaviest. */
  public static FieldWeights sum(List<FieldWeights> parts) {
    Map<String, Long> sums = new HashMap<>();
    for (FieldWeights part : parts) {
      part.fields.forEach(field -> sums.merge(field.path(), field.bytes(), Long::sum));
    }
    return heaviest(
        parts.stream().mapToInt(FieldWeights::sampled).sum(),
        sums.entrySet().stream().map(sum -> new Weight(sum.getKey(), sum.getValue())));
  }

  private static FieldWeights heaviest(int sampled, Stream<Weight> fields) {
    return new FieldWeights(
        sampled,
        fields
            .sorted(Comparator.comparingLong(Weight::bytes).reversed().thenComparing(Weight::path))
            .limit(SHOWN)
            .toList());
  }

  /** Weighs the fields of one object after another. */
  static final class Scale {
    private final Map<FieldPath, Long> sums = new HashMap<>();
    private long read;
    private int sampled;

    void add(StoredObject object) {
      sampled++;
      read += object.json().length;
      weigh(FieldPath.of(), JsonValue.of(object.json()), sums);
    }

    /** The weights, if the objects were a fair sample of so many bytes. */
    FieldWeights scaledTo(long held) {
      double factor = (double) held / Math.max(1, read);
      return heaviest(
          sampled,
          sums.entrySet().stream()
              .map(
                  sum -> new Weight(sum.getKey().toString(), Math.round(sum.getValue() * factor))));
    }
  }

  private static void weigh(FieldPath parent, JsonValue object, Map<FieldPath, Long> sums) {
    object.forEachMember(
        (key, value) -> {
          FieldPath path = key.length() > MAX_KEY_LENGTH ? parent : parent.child(key);
          if (value.isObject()
              && !path.equals(parent)
              && (parent.steps().isEmpty() || path.equals(ANNOTATIONS))) {
            weigh(path, value, sums);
          } else {
            boolean room = sums.size() < MAX_PATHS || sums.containsKey(path);
            long bytes = key.length() + "\"\":,".length() + (long) (value.end() - value.start());
            sums.merge(room ? path : parent, bytes, Long::sum);
          }
        });
  }
}
