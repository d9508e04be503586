package dev.kubeskim.api;

import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * An answer's bytes in pieces, made as they are asked for, so a long list is never held whole.
 *
 * @param views what the objects are of
 * @param workingBytes about how much each iterator keeps in memory, apart from the stored objects
 * @param orderBytes the size of the sorted list that all iterators share, if there is one
 */
record Body(
    Shape shape,
    ListMeta meta,
    List<View> views,
    Iterable<StoredObject> objects,
    long count,
    long workingBytes,
    long orderBytes)
    implements Iterable<byte[]> {

  @Override
  public Iterator<byte[]> iterator() {
    return new Iterator<>() {
      /**
       * Not begun until an item is wanted, since beginning may sort, which is not for an event
       * loop.
       */
      private @Nullable Iterator<StoredObject> remaining;

      /** Even pieces are the head, the separators and the tail. Odd ones are items. */
      private long piece;

      @Override
      public boolean hasNext() {
        return piece <= Math.max(1, 2 * count);
      }

      @Override
      public byte[] next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        long at = piece++;
        if (at == 0) {
          return shape.head(meta);
        }
        if (!hasNext()) {
          return shape.tail();
        }
        if (at % 2 == 0) {
          return shape.separator();
        }
        if (remaining == null) {
          remaining = objects.iterator();
        }
        return shape.item(remaining.next().json());
      }
    };
  }
}
