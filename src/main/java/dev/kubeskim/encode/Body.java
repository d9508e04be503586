package dev.kubeskim.encode;

import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ListMeta;
import java.util.List;

/**
 * All that is needed to make a response's bytes, so that a long list is never held whole.
 *
 * @param views what the objects are from
 * @param objects beginning to iterate may sort, which is not for an event loop
 * @param workingBytes about how much each iterator keeps in memory, apart from the stored objects
 * @param sharedBytes what all iterators share: a sorted list, or a snapshot that was rewound
 */
public record Body(
    Encoder encoder,
    ListMeta meta,
    List<View> views,
    Iterable<StoredObject> objects,
    long count,
    long workingBytes,
    long sharedBytes) {}
