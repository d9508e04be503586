package dev.kubeskim.encode;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.request.OutputFormat;
import dev.kubeskim.request.Query;
import java.util.List;

/** How objects are written out: each as an item, and the items between a head and a tail. */
public sealed interface Encoder permits ObjectEncoder, RowEncoder, TableEncoder {
  byte[] NOTHING = {};

  static Encoder of(Query query, CacheShape shape, ResourceType type) {
    return switch (query.format()) {
      case OBJECTS, METADATA, METADATA_LIST -> new ObjectEncoder(query, type);
      case ROWS, TSV -> new RowEncoder(query.columns(), query.format() == OutputFormat.TSV);
      case TABLE -> new TableEncoder(query, shape, type);
    };
  }

  byte[] head(ListMeta meta);

  /** The item for an object's stored JSON. It may be that very array. */
  byte[] item(byte[] object);

  default byte[] separator() {
    return new byte[] {','};
  }

  byte[] tail();

  /** Whether responses in this format have an ETag. */
  default boolean isTagged() {
    return true;
  }

  /** A hash of the object's item, apart from its version. */
  default long fingerprint(StoredObject object, byte[] item) {
    return Fingerprint.of(item);
  }

  /** About how many times dearer an item is to make than its stored bytes are to copy. */
  int effort();

  /** What the client should know about responses in this format. */
  default List<String> warnings() {
    return List.of();
  }
}
