package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Coverage;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * A reflector's sink: it trims what the apiserver sends, and writes that to one store.
 *
 * @param filter null without a {@code namespace-selector}
 */
record StoreWriter(Catalog catalog, Store store, @Nullable NamespaceFilter filter) {
  ResourceSpec spec() {
    return store.resource().spec();
  }

  View view() {
    return requireNonNull(store.view());
  }

  long version() {
    return view().version();
  }

  /** Has the resource served at the type's path, unless the settings rule that out. */
  void discovered(ResourceType type) throws UpstreamException {
    CachedResource owner = catalog.assign(store.resource(), type);
    String refusal = spec().refusalOf(type, owner == null ? null : owner.spec());
    if (refusal != null) {
      throw new UpstreamException(UpstreamException.WRONG_SETTINGS, refusal);
    }
  }

  StoredObject trim(ResourceType type, byte[] received) {
    return store.resource().transform().apply(type, received);
  }

  /** Whether a list can begin: it must be known which namespaces to keep. */
  boolean canList() {
    return filter == null || filter.knowsNamespaces();
  }

  Relist beginList() {
    return new Relist(store, filter == null ? Coverage.ALL : filter.beginList());
  }

  void add(Relist relist, ResourceType type, byte[] item) {
    if (filter == null || filter.keepsListed(keyOf(JsonValue.of(item)).namespace())) {
      relist.add(trim(type, item));
    }
  }

  /** See {@link Relist#commit}. */
  void commit(
      Relist relist,
      ResourceType type,
      long version,
      boolean restored,
      @Nullable UpstreamShape upstream) {
    relist.commit(type, version, restored, upstream);
    if (filter != null) {
      filter.endList();
    }
  }

  void apply(ResourceType type, EventType event, long version, JsonValue object)
      throws UpstreamException {
    if (event == EventType.BOOKMARK) {
      store.advance(version);
      return;
    }
    if (version < version()) {
      throw UpstreamException.restored(
          "watch: the apiserver went back from version %s to %s".formatted(version(), version));
    }
    if (filter != null && !filter.keeps(keyOf(object).namespace())) {
      store.advance(version);
    } else if (event == EventType.DELETED) {
      store.delete(keyOf(object), version);
    } else {
      store.put(trim(type, object.bytes()), version);
    }
    store.resource().counters().events.increment();
  }

  /** Takes note of an event that a {@link Replay} has gone over, which is not to be applied. */
  void replayed(JsonValue object) {
    if (filter != null) {
      // After a restore of etcd, this may be the only sign that its namespace has objects.
      filter.passOver(keyOf(object).namespace());
    }
  }

  static ObjectKey keyOf(JsonValue object) {
    JsonValue metadata = object.get("metadata");
    return new ObjectKey(metadata.get("namespace").text(), metadata.get("name").text());
  }

  /** Records a failure. A resource that is {@link SyncState#ABSENT} loses its snapshot too. */
  void failed(SyncState withoutSnapshot, String reason) {
    if (withoutSnapshot == SyncState.ABSENT) {
      store.drop(withoutSnapshot, reason);
    } else {
      store.sync().fail(withoutSnapshot, reason);
    }
    store.resource().failed(reason);
  }
}
