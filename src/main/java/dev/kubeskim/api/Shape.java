package dev.kubeskim.api;

import dev.kubeskim.cache.Fingerprint;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.ResourceType;
import dev.kubeskim.cache.StoredObject;
import java.util.List;

/** How objects are written out: each as an item, and the items between a head and a tail. */
sealed interface Shape permits ObjectShape, RowShape, TableShape {
  byte[] NOTHING = {};

  static Shape of(Question question, ResourceSpec spec, ResourceType type) {
    return switch (question.representation()) {
      case OBJECTS, METADATA, METADATA_LIST -> new ObjectShape(question, type);
      case ROWS, TSV -> new RowShape(question);
      case TABLE -> new TableShape(question, spec, type);
    };
  }

  byte[] head(ListMeta meta);

  /** The item for an object's stored JSON. It may be that very array. */
  byte[] item(byte[] object);

  default byte[] separator() {
    return new byte[] {','};
  }

  byte[] tail();

  /** Whether answers of this shape have an ETag. */
  default boolean isTagged() {
    return true;
  }

  /** A hash of the object's item, apart from its version. */
  default long fingerprint(StoredObject object, byte[] item) {
    return Fingerprint.of(item);
  }

  /** About how many times dearer an item is to make than its stored bytes are to copy. */
  int effort();

  /** What the client should know about answers of this shape. */
  default List<String> warnings() {
    return List.of();
  }
}
