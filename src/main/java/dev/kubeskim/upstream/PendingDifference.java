package dev.kubeskim.upstream;

import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Store;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import java.util.HashSet;
import java.util.Set;

/**
 * The events of an upstream kube-skim that lead through states which never were: those of its
 * relist, or of a namespace that joins it. No reader sees them until they are applied together.
 */
final class PendingDifference {
  private static final int MOST_EVENTS = Store.LOG_ENTRIES;

  private final StoreWriter sink;
  private final Relist objects;
  private final Set<ObjectKey> written = new HashSet<>();
  private final Set<ObjectKey> removed = new HashSet<>();

  /** A difference has its removals first, and each object once. A fleet's fence need not. */
  private boolean isOrderly = true;

  PendingDifference(StoreWriter sink) {
    this.sink = sink;
    this.objects = new Relist(sink.store());
  }

  void add(ResourceType type, EventType event, long version, JsonValue object) {
    ObjectKey key = StoreWriter.keyOf(object);
    NamespaceFilter filter = sink.filter();
    isOrderly &= !written.contains(key);
    if (!isOrderly || (filter != null && !filter.keeps(key.namespace()))) {
      return;
    }
    if (written.size() + removed.size() == MOST_EVENTS) {
      throw unusable();
    }
    if (event == EventType.DELETED) {
      removed.add(key);
    } else {
      written.add(key);
      objects.add(sink.trim(type, ObjectMeta.stamped(object.bytes(), Long.toString(version))));
    }
  }

  /** Takes the store to this version in one step, or fails with a 410. */
  void commit(long version) {
    if (!isOrderly || !objects.amend(removed, version)) {
      throw unusable();
    }
    sink.store().resource().counters().events.add(written.size() + (long) removed.size());
  }

  static UpstreamException unusable() {
    return new UpstreamException(410, "watch: the upstream's interim events cannot be applied");
  }

  /** Gives back the memory. */
  void abort() {
    objects.abort();
  }
}
