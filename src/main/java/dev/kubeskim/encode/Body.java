package dev.kubeskim.encode;

import dev.kubeskim.cache.View;
import dev.kubeskim.json.Document;
import dev.kubeskim.meta.ListMeta;
import java.util.Iterator;
import java.util.List;

/**
 * All that is needed to make a response's bytes, so that a long list is never held whole.
 *
 * @param views what the objects are from
 * @param objects beginning to iterate may sort, which is not for an event loop
 * @param workingBytes about how much each iterator keeps in memory, apart from the stored objects
 * @param sharedBytes what all iterators share: a list of rows, groups, or a snapshot that was
 *     rewound
 * @param isAtHand whether its items need be neither found nor made, but only copied
 */
public record Body(
    Items items,
    ListMeta meta,
    List<View> views,
    Rows objects,
    long count,
    long workingBytes,
    long sharedBytes,
    boolean isAtHand) {
  public Encoder encoder() {
    return items.encoder();
  }

  /** The objects, or the rows of groups, which can be gone through any number of times. */
  public interface Rows {
    Iterator<? extends Document> iterator();
  }
}
