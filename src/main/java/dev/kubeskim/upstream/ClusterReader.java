package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.meta.ResourceAttributes;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.ServiceAccount;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a command can ask of the cluster. Each call blocks. It throws a {@link RefusedException} if
 * the apiserver turns down that one question, and another {@link IOException} if it gives no
 * answer. Either has a message of one line.
 */
public interface ClusterReader {
  /** The apiserver has answered with an error. */
  final class RefusedException extends IOException {
    private final int code;

    public RefusedException(int code, String message) {
      super(message);
      this.code = code;
    }

    public int code() {
      return code;
    }

    @Override
    public String getMessage() {
      return requireNonNull(super.getMessage());
    }
  }

  /** The type that a reflector would find, or null if the cluster has none such. */
  @Nullable ResourceType find(ResourceSpec spec) throws IOException;

  /** What the cluster serves, as far as that concerns the wildcards of these entries. */
  ApiResources served(List<ResourceEntry> entries) throws IOException;

  /** The type's CustomResourceDefinition, which is missing for a built-in type. */
  JsonValue definition(ResourceType type) throws IOException;

  /** Whether the action is allowed to the account, or with null to our own user. */
  boolean allows(@Nullable ServiceAccount account, ResourceAttributes action) throws IOException;

  /** Hands over each object that the store's reflector would list, and keeps none. */
  void list(Store store, ResourceType type, Consumer<byte[]> items) throws IOException;

  /** The shape of the kube-skim that answered the latest list, or null if an apiserver did. */
  default @Nullable UpstreamShape upstream() {
    return null;
  }
}
