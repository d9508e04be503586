package dev.kubeskim.cache;

import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.selector.Labels;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One trimmed object: its compact JSON, and the little that is needed without reading it. */
public final class StoredObject implements Labels {
  /** The apiserver's order, which is that of {@code namespace/name}. */
  static final Comparator<StoredObject> KEY_ORDER = (a, b) -> a.compareKey(b.namespace, b.name);

  static final Comparator<StoredObject> NAME_ORDER =
      Comparator.comparing(StoredObject::name).thenComparing(KEY_ORDER);

  private static final int USUAL_TERMS = 32;
  private static final int TERM_BYTES = 200;

  private final String namespace;
  private final String name;
  private final Term[] labels;
  private final byte[] json;
  private final long fingerprint;
  private final int receivedSize;
  private final int extraTerms;

  StoredObject(
      String namespace,
      String name,
      Term[] labels,
      byte[] json,
      int receivedSize,
      int indexedValues) {
    this.namespace = namespace;
    this.name = name;
    this.labels = labels;
    this.json = json;
    this.fingerprint = ObjectMeta.fingerprint(json);
    this.receivedSize = receivedSize;
    this.extraTerms = Math.max(0, labels.length + indexedValues - USUAL_TERMS);
  }

  /** Empty for a cluster-scoped object. */
  public String namespace() {
    return namespace;
  }

  public String name() {
    return name;
  }

  /** The stored bytes themselves, which every reader shares and none may change. */
  public byte[] json() {
    return json;
  }

  /** See {@link ObjectMeta#fingerprint}. */
  public long fingerprint() {
    return fingerprint;
  }

  /** The object's size before it was trimmed. */
  int receivedSize() {
    return receivedSize;
  }

  /** What counts against {@code max-bytes}: the JSON, and any unusual load on the indexes. */
  long weight() {
    return json.length + (long) TERM_BYTES * extraTerms;
  }

  List<Term> labels() {
    return Arrays.asList(labels);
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
  static int compareNamespaces(String a, String b) {
    if (a.length() < b.length() && b.startsWith(a)) {
      return b.charAt(a.length()) < '/' ? 1 : -1;
    }
    if (b.length() < a.length() && a.startsWith(b)) {
      return a.charAt(b.length()) < '/' ? -1 : 1;
    }
    return a.compareTo(b);
  }
}
