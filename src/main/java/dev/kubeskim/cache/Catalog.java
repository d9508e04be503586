package dev.kubeskim.cache;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceType;
import jakarta.inject.Singleton;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The resources that are being served. */
@Singleton
public final class Catalog {
  private volatile List<CachedResource> resources = List.of();
  private volatile @Nullable JsonValue serverVersion;

  public List<CachedResource> resources() {
    return resources;
  }

  /** Serves these from now on. A request that has found its resource goes on with that one. */
  public void replace(List<CachedResource> served) {
    resources = List.copyOf(served);
  }

  /** The resource that discovery found at this path, if any. */
  public @Nullable CachedResource find(String group, String version, String plural) {
    for (CachedResource resource : resources) {
      ResourceType type = resource.type();
      if (type != null && type.isServedAt(group, version, plural)) {
        return resource;
      }
    }
    return null;
  }

  /** Gives the resource its type, unless another has it already: then returns that one. */
  public synchronized @Nullable CachedResource assign(CachedResource resource, ResourceType type) {
    CachedResource owner = find(type.group(), type.version(), type.plural());
    if (owner != null && !owner.equals(resource)) {
      return owner;
    }
    resource.discovered(type);
    return null;
  }

  /**
   * Takes what an earlier process discovered, where this one knows nothing yet. False if discovery
   * has found the resource at another path, or another resource has this one.
   */
  public synchronized boolean presume(
      CachedResource resource, ResourceType type, @Nullable JsonValue version) {
    ResourceType known = resource.type();
    boolean fits = known == null ? assign(resource, type) == null : known.isServedAs(type);
    if (fits && serverVersion == null) {
      serverVersion = version;
    }
    return fits;
  }

  /** The apiserver's answer to {@code /version}, once it has been reached. */
  public @Nullable JsonValue serverVersion() {
    return serverVersion;
  }

  public void serverVersion(JsonValue version) {
    serverVersion = version;
  }
}
