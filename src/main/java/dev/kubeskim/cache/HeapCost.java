package dev.kubeskim.cache;

import org.jspecify.annotations.Nullable;

/**
 * What the parts of a cache take on the heap, with headers of 12 bytes and references of 4. Java
 * 25's compact headers make that a little less. {@code ObjectPoolIT} holds it against a real heap.
 */
final class HeapCost {
  private static final int STORED_OBJECT = 48;
  private static final int STRING = 24;
  private static final int TERM = 24;
  private static final int ARRAY_HEADER = 16;
  private static final int REFERENCE = 4;

  /** An element's part of a {@link SortedTree} whose nodes are half full. */
  private static final int SLOT = 7;

  /** A term's entry in an {@link Index}, with the smallest tree. */
  private static final int POSTING = 24 + 32 + 24 + SLOT;

  /** An entry of a {@link ChangeLog} with its part of the ring, without the objects. */
  static final int LOG_ENTRY = 48 + 32 + 4 * REFERENCE;

  /** What a {@link Draft} takes for an object beyond what the snapshot will: lists to sort. */
  static final int SCAFFOLD_OF_OBJECT = 4 * REFERENCE;

  /** The same for a term, which is in a hash table first. */
  static final int SCAFFOLD_OF_TERM = 40;

  private HeapCost() {}

  /** An object and its places in the trees, without the terms and the namespace that it shares. */
  static long of(StoredObject object) {
    return alone(object) + SLOT * (2L + object.labels().length + object.indexedValues());
  }

  /** A term in an index, without its key, which other terms share. */
  static long of(Term term) {
    return POSTING + alone(term);
  }

  static long alone(Term term) {
    return TERM + of(term.value());
  }

  static long of(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 0xff) {
        return STRING + array(2L * text.length());
      }
    }
    return STRING + array(text.length());
  }

  /** The most that an object keeps alive once it has left its snapshot, for another or for none. */
  static long ofRetired(StoredObject object, @Nullable StoredObject successor) {
    long bytes = alone(object);
    Term[] labels = object.labels();
    Term[] kept = successor == null ? new Term[0] : successor.labels();
    for (int i = 0; i < labels.length; i++) {
      if (i >= kept.length || !labels[i].equals(kept[i])) {
        bytes += alone(labels[i]) + of(labels[i].key());
      }
    }
    return successor == null ? bytes + of(object.namespace()) : bytes;
  }

  static long alone(StoredObject object) {
    return STORED_OBJECT
        + array(object.json().length)
        + of(object.name())
        + array((long) REFERENCE * object.labels().length);
  }

  private static long array(long bytes) {
    return (ARRAY_HEADER + bytes + 7) & -8;
  }
}
