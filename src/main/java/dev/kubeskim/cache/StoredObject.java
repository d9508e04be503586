package dev.kubeskim.cache;

import dev.kubeskim.json.Document;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.Labels;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One trimmed object: its compact JSON, and the little that is needed without reading it.
 *
 * @param namespace empty for a cluster-scoped object
 * @param json the stored bytes themselves, which every reader shares and none may change
 * @param fingerprint see {@link ObjectMeta#fingerprint}
 * @param versionBits the low bits of its {@link #version}
 * @param receivedSize the object's size before it was trimmed
 * @param indexedValues how many values it has at the paths of {@code indexes}
 */
@SuppressWarnings("ArrayRecordComponent") // Copying them would defeat their purpose.
public record StoredObject(
    String namespace,
    String name,
    Term[] labels,
    byte[] json,
    long fingerprint,
    int versionBits,
    int receivedSize,
    int indexedValues)
    implements Labels, Document {
  /** The apiserver's order, which is that of {@code namespace/name}. */
  public static final Comparator<StoredObject> KEY_ORDER =
      (a, b) -> a.compareKey(b.namespace, b.name);

  static final Comparator<StoredObject> NAME_ORDER =
      (a, b) -> {
        int byName = a.name.compareTo(b.name);
        return byName != 0 ? byName : compareNamespaces(a.namespace, b.namespace);
      };

  private static final int USUAL_TERMS = 32;
  private static final int TERM_BYTES = 200;

  StoredObject(
      String namespace, String name, Term[] labels, byte[] json, int received, int indexed) {
    this(
        namespace,
        name,
        labels,
        json,
        ObjectMeta.fingerprint(json),
        (int) ObjectMeta.versionNumber(JsonValue.of(json)),
        received,
        indexed);
  }

  public ObjectKey key() {
    return new ObjectKey(namespace, name);
  }

  /** Its {@code metadata.resourceVersion}, or 0 if that is no number. It is read from the JSON. */
  public long version() {
    return ObjectMeta.versionNumber(JsonValue.of(json));
  }

  /** A hash of the whole object. Its version counts as a number, so an interim one is the same. */
  long checksum() {
    return fingerprint * (2L * versionBits + 1);
  }

  /**
   * Tells apart any two objects whose versions are numbers. An interim version makes one longer.
   */
  public long stamp() {
    return checksum() + json.length;
  }

  /** What counts against {@code max-bytes}: the JSON, and any unusual load on the indexes. */
  long weight() {
    return json.length
        + (long) TERM_BYTES * Math.max(0, labels.length + indexedValues - USUAL_TERMS);
  }

  /**
   * Exchanges each label for an equal one, so that a store's objects share one copy of it. No
   * reader can tell the difference.
   */
  void shareLabels(UnaryOperator<Term> known) {
    Arrays.setAll(labels, i -> known.apply(labels[i]));
  }

  @Override
  public @Nullable String label(String key) {
    for (Term label : labels) {
      if (label.key().equals(key)) {
        return label.value();
      }
    }
    return null;
  }

  int compareKey(String otherNamespace, String otherName) {
    int byNamespace = compareNamespaces(namespace, otherNamespace);
    return byNamespace != 0 ? byNamespace : name.compareTo(otherName);
  }

  /** Compares as if each ended in a slash, which puts {@code a-b} before {@code a}. */
  @SuppressWarnings("ReferenceEquality") // Those of objects are interned, and this spares a read.
  static int compareNamespaces(String a, String b) {
    if (a == b) {
      return 0;
    }
    if (a.length() < b.length() && b.startsWith(a)) {
      return b.charAt(a.length()) < '/' ? 1 : -1;
    }
    if (b.length() < a.length() && a.startsWith(b)) {
      return a.charAt(b.length()) < '/' ? -1 : 1;
    }
    return a.compareTo(b);
  }
}
