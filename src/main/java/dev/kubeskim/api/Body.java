package dev.kubeskim.api;

import dev.kubeskim.cache.StoredObject;
import java.util.Iterator;
import java.util.NoSuchElementException;

/** An answer's bytes in pieces, made as they are asked for, so a long list is never held whole. */
record Body(Shape shape, ListMeta meta, Iterable<StoredObject> objects, long count)
    implements Iterable<byte[]> {

  @Override
  public Iterator<byte[]> iterator() {
    Iterator<StoredObject> remaining = objects.iterator();
    return new Iterator<>() {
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
        return at % 2 == 1 ? shape.item(remaining.next().json()) : shape.separator();
      }
    };
  }
}
