package dev.kubeskim.cache;

import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceType;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The resources that are being served, and those that are being built to take their places. */
@Singleton
public final class Catalog {
  /** The CDI event that follows the removal or replacement of resources. */
  public record Retired() {}

  /** A cache that is being filled aside, and the one that is served until it has synced. */
  public record Rebuild(CachedResource predecessor, CachedResource successor) {}

  private record Place(String group, String version, String plural) {}

  /** The catalog at one moment. A reader that needs several parts to agree takes one of these. */
  public static final class Edition {
    private final List<CachedResource> resources;
    private final List<Rebuild> rebuilds;
    private final Membership membership;
    private final Map<Place, CachedResource> byPlace = new HashMap<>();

    private Edition(List<CachedResource> resources, List<Rebuild> rebuilds, Membership membership) {
      this.resources = List.copyOf(resources);
      this.rebuilds = List.copyOf(rebuilds);
      this.membership = membership;
      for (CachedResource resource : resources) {
        ResourceType type = resource.type();
        if (type != null) {
          byPlace.putIfAbsent(new Place(type.group(), type.version(), type.plural()), resource);
        }
      }
    }

    public List<CachedResource> resources() {
      return resources;
    }

    public List<Rebuild> rebuilds() {
      return rebuilds;
    }

    public Membership membership() {
      return membership;
    }

    /** The resources that are served, and then those that are being built. */
    public List<CachedResource> withSuccessors() {
      return Stream.concat(resources.stream(), rebuilds.stream().map(Rebuild::successor)).toList();
    }

    /** The resource that is served at this path, if any. */
    public @Nullable CachedResource find(String group, String version, String plural) {
      return byPlace.get(new Place(group, version, plural));
    }

    private boolean isReplacing(CachedResource resource, CachedResource other) {
      return rebuilds.stream().anyMatch(rebuild -> rebuild.successor.equals(resource))
          && rebuilds.stream().anyMatch(rebuild -> rebuild.predecessor.equals(other));
    }
  }

  private volatile Edition edition = new Edition(List.of(), List.of(), Membership.NONE);
  private volatile @Nullable JsonValue serverVersion;

  public Edition edition() {
    return edition;
  }

  public List<CachedResource> resources() {
    return edition.resources;
  }

  /** Serves these from now on. A request that has found its resource goes on with that one. */
  public synchronized void replace(
      List<CachedResource> served, List<Rebuild> rebuilds, Membership membership) {
    edition = new Edition(served, rebuilds, membership);
  }

  /** The resource that discovery found at this path, if any. */
  public @Nullable CachedResource find(String group, String version, String plural) {
    return edition.find(group, version, plural);
  }

  /** Gives the resource its type, unless another has it and stays: then returns that one. */
  public synchronized @Nullable CachedResource assign(CachedResource resource, ResourceType type) {
    CachedResource owner = find(type.group(), type.version(), type.plural());
    if (owner != null && !owner.equals(resource) && !edition.isReplacing(resource, owner)) {
      return owner;
    }
    resource.discovered(type);
    if (owner == null) {
      replace(edition.resources, edition.rebuilds, edition.membership);
    }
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
