package dev.kubeskim.persist;

import dev.kubeskim.cache.Snapshot;
import java.lang.ref.WeakReference;
import java.util.Arrays;

/**
 * What a store's file holds, as far as this process knows.
 *
 * @param objects weak, so that a full disk does not keep replaced objects in memory
 */
record Saved(Stamp stamp, Header header, WeakReference<Snapshot> objects) {
  Saved(Stamp stamp, Header header, Snapshot objects) {
    this(stamp, header, new WeakReference<>(objects));
  }

  Saved with(Stamp next) {
    return new Saved(next, header, objects);
  }

  /** Whether a file of these would differ only in its stamp. */
  boolean holds(Header otherHeader, Snapshot otherObjects) {
    return objects.refersTo(otherObjects) && Arrays.equals(header.encode(), otherHeader.encode());
  }
}
