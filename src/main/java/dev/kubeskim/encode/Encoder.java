package dev.kubeskim.encode;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.json.Document;
import dev.kubeskim.json.Fingerprint;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.request.OutputFormat;
import dev.kubeskim.request.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How objects are written out: each as an item, and the items between a head and a tail. */
public sealed interface Encoder permits GaugeEncoder, ObjectEncoder, RowEncoder, TableEncoder {
  byte[] NOTHING = {};

  static Encoder of(Query query, CacheShape shape, ResourceType type) {
    return query.format() == OutputFormat.TABLE
        ? new TableEncoder(query, shape, type)
        : ofAny(query, type);
  }

  /** For a list over several resources. */
  static Encoder ofManyKinds(Query query) {
    return ofAny(query, null);
  }

  private static Encoder ofAny(Query query, @Nullable ResourceType type) {
    if (query.gauge() != null) {
      return new GaugeEncoder(query.gauge(), query.columns(), query.grouping() != null);
    }
    return query.format().isFlat()
        ? new RowEncoder(query.columns(), query.format() == OutputFormat.TSV)
        : new ObjectEncoder(query, type);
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

  /** The {@link #item} of an object or a row, ready to be kept. */
  default Item prepare(Document row) {
    byte[] item = item(row.json());
    return new Item.Fixed(item, Fingerprint.of(item));
  }

  /**
   * The values that decide the items, so that encoders with equal recipes can share them. It is
   * empty if the items are the stored bytes.
   */
  List<?> recipe();

  /** About how many times dearer an item is to make than its stored bytes are to copy. */
  int effort();

  /** Refuses a response of so many items, if that is too many for the format. */
  default void checkCount(long items) {}

  /** What the client should know about responses in this format. */
  default List<String> warnings() {
    return List.of();
  }
}
