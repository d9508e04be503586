package dev.kubeskim.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.json.Document;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.PathSet;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.request.Column;
import dev.kubeskim.request.OutputFormat;
import dev.kubeskim.request.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Kubernetes objects: as they are stored, cut down to {@code fields}, or as metadata alone. */
final class ObjectEncoder implements Encoder {
  private static final PathSet IDENTITY = PathSet.of(ObjectMeta.IDENTITY);
  private static final byte[] END_OF_OBJECT = {'\n'};
  private static final byte[] END_OF_LIST = "]}\n".getBytes(UTF_8);

  /** As kubectl prints several kinds. */
  private static final byte[] MIXED_HEAD =
      "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"metadata\":{\"resourceVersion\":\"\"},\"items\":["
          .getBytes(UTF_8);

  private static final byte[] METADATA_HEAD =
      "{\"apiVersion\":\"meta.k8s.io/v1\",\"kind\":\"PartialObjectMetadata\",\"metadata\":"
          .getBytes(UTF_8);

  /** Null for a list over several resources. */
  private final @Nullable ResourceType type;

  private final boolean one;
  private final boolean metadataOnly;
  private final List<Column> columns;

  /** Null until an item is made, which kept items may spare. A race does no harm. */
  private @Nullable PathSet fields;

  ObjectEncoder(Query query, @Nullable ResourceType type) {
    this.type = type;
    this.one = query.isForOneObject();
    this.metadataOnly = query.format() != OutputFormat.OBJECTS;
    this.columns = query.columns();
  }

  static byte[] metadataOf(byte[] object) {
    return Json.concat(METADATA_HEAD, ObjectMeta.of(object).bytes(), new byte[] {'}'});
  }

  @Override
  public byte[] head(ListMeta meta) {
    if (one) {
      return NOTHING;
    }
    if (type == null) {
      return MIXED_HEAD;
    }
    String apiVersion = Json.quote(metadataOnly ? "meta.k8s.io/v1" : type.apiVersion());
    String kind = Json.quote(metadataOnly ? "PartialObjectMetadataList" : type.listKind());
    String type = "{\"apiVersion\":" + apiVersion + ",\"kind\":" + kind;
    return (type + ",\"metadata\":" + meta.toJson() + ",\"items\":[").getBytes(UTF_8);
  }

  @Override
  public byte[] item(byte[] object) {
    return metadataOnly ? metadataOf(object) : columns.isEmpty() ? object : fields().keep(object);
  }

  private PathSet fields() {
    PathSet paths = fields;
    if (paths == null) {
      paths = IDENTITY.with(columns.stream().map(Column::path).toList());
      fields = paths;
    }
    return paths;
  }

  @Override
  public byte[] tail() {
    return one ? END_OF_OBJECT : END_OF_LIST;
  }

  @Override
  public Item prepare(Document object) {
    byte[] item = item(object.json());
    return new Item.Fixed(item, isVerbatim() ? object.fingerprint() : ObjectMeta.fingerprint(item));
  }

  @Override
  public List<?> recipe() {
    return metadataOnly ? List.of(OutputFormat.METADATA) : columns;
  }

  @Override
  public int effort() {
    return isVerbatim() ? 1 : 16;
  }

  private boolean isVerbatim() {
    return !metadataOnly && columns.isEmpty();
  }
}
