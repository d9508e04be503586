package dev.kubeskim.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ResourceType;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.PathSet;
import org.jspecify.annotations.Nullable;

/** Kubernetes objects: as they are stored, cut down to {@code fields}, or as metadata alone. */
final class ObjectShape implements Shape {
  private static final PathSet IDENTITY = PathSet.of(Metadata.IDENTITY);
  private static final byte[] END_OF_OBJECT = {'\n'};
  private static final byte[] END_OF_LIST = "]}\n".getBytes(UTF_8);
  private static final byte[] METADATA_HEAD =
      "{\"apiVersion\":\"meta.k8s.io/v1\",\"kind\":\"PartialObjectMetadata\",\"metadata\":"
          .getBytes(UTF_8);

  private final ResourceType type;
  private final boolean one;
  private final boolean metadataOnly;
  private final @Nullable PathSet fields;

  ObjectShape(Question question, ResourceType type) {
    this.type = type;
    this.one = question.isForOneObject();
    this.metadataOnly = question.representation() != Representation.OBJECTS;
    this.fields =
        question.columns().isEmpty()
            ? null
            : IDENTITY.with(question.columns().stream().map(Column::path).toList());
  }

  static byte[] metadataOf(byte[] object) {
    return Json.concat(METADATA_HEAD, Metadata.of(object).bytes(), new byte[] {'}'});
  }

  @Override
  public byte[] head(ListMeta meta) {
    if (one) {
      return NOTHING;
    }
    String apiVersion = Json.quote(metadataOnly ? "meta.k8s.io/v1" : type.apiVersion());
    String kind = Json.quote(metadataOnly ? "PartialObjectMetadataList" : type.listKind());
    return ("{\"apiVersion\":"
            + apiVersion
            + ",\"kind\":"
            + kind
            + ",\"metadata\":"
            + meta.toJson()
            + ",\"items\":[")
        .getBytes(UTF_8);
  }

  @Override
  public byte[] item(byte[] object) {
    return metadataOnly ? metadataOf(object) : fields == null ? object : fields.keep(object);
  }

  @Override
  public byte[] tail() {
    return one ? END_OF_OBJECT : END_OF_LIST;
  }

  @Override
  public long fingerprint(StoredObject object, byte[] item) {
    return isVerbatim() ? object.fingerprint() : Metadata.fingerprint(item);
  }

  @Override
  public int effort() {
    return isVerbatim() ? 1 : 16;
  }

  private boolean isVerbatim() {
    return !metadataOnly && fields == null;
  }
}
