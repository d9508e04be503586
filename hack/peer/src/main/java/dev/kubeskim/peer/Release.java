package dev.kubeskim.peer;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a release that are served. Jackson skips the others as it parses. This does not
 * extend fabric8's CustomResource, which keeps the names of the type in every object.
 */
@Group("fleet.example.com")
@Version("v1")
@JsonDeserialize // Overrides the polymorphic deserializer that HasMetadata inherits.
@JsonIncludeProperties({"apiVersion", "kind", "metadata", "spec", "status"})
@JsonIgnoreProperties(value = "kind", allowGetters = true)
public final class Release implements HasMetadata, Namespaced {
  static final String API_VERSION = "fleet.example.com/v1";
  static final String KIND = "Release";

  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Spec(
      @Nullable String version, @Nullable Integer replicas, @Nullable Endpoint endpoint) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Endpoint(@Nullable String host, @Nullable Integer port) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Status(@Nullable String phase) {}

  private ObjectMeta metadata = new ObjectMeta();
  @JsonProperty private @Nullable Spec spec;
  @JsonProperty private @Nullable Status status;

  @Override
  public String getApiVersion() {
    return API_VERSION;
  }

  @Override
  public void setApiVersion(String apiVersion) {}

  @Override
  public String getKind() {
    return KIND;
  }

  @Override
  @JsonIncludeProperties({
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "labels"
  })
  public ObjectMeta getMetadata() {
    return metadata;
  }

  @Override
  public void setMetadata(ObjectMeta metadata) {
    this.metadata = metadata;
  }

  @Nullable Status status() {
    return status;
  }

  @Nullable String version() {
    return spec == null ? null : spec.version();
  }

  @Nullable Integer replicas() {
    return spec == null ? null : spec.replicas();
  }

  @Nullable String phase() {
    return status == null ? null : status.phase();
  }
}
