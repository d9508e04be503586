package dev.kubeskim.query;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.json.Json;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.ResourcePath;
import org.jspecify.annotations.Nullable;

/** Finds the resource at a request's path, or says why there is none. */
public final class ResourceFinder {
  private ResourceFinder() {}

  /**
   * {@code isReviewed} says whether the caller has the right, and so may know why a cache fails.
   */
  public static CachedResource find(Catalog catalog, ResourcePath path, boolean isReviewed) {
    Catalog.Edition now = catalog.edition();
    CachedResource found = now.find(path.group(), path.version(), path.resource());
    if (found != null) {
      return found;
    }
    String version = null;
    for (CachedResource resource : now.withSuccessors()) {
      if (isOnItsWay(resource, path, now.membership())) {
        throw ResourceScope.unserved(
            resource,
            isReviewed ? resource.status() : ResourceScope.withoutReason(resource.status()));
      }
      String cached = versionOf(resource, path, now.membership());
      version = cached != null ? cached : version;
    }
    throw notCached(path, version, now.membership());
  }

  /** Whether a resource that is not served now may be, once a start or a reload has synced. */
  public static boolean isAwaited(Catalog.Edition now, ResourcePath path) {
    Membership membership = now.membership();
    return membership.awaitsDiscovery(path.group())
        || now.withSuccessors().stream()
            .anyMatch(
                resource ->
                    isOnItsWay(resource, path, membership)
                        && resource.status().state() == SyncState.SYNCING);
  }

  private static boolean isOnItsWay(
      CachedResource resource, ResourcePath path, Membership membership) {
    ResourceType type = resource.type();
    if (type != null) {
      return type.isServedAt(path.group(), path.version(), path.resource());
    }
    // Until discovery has answered, a kind or a short name could stand for any plural.
    ResourceName name = resource.spec().resource();
    return (name.name().equals(path.resource())
            || (!membership.has(resource) && resource.status().state() != SyncState.ABSENT))
        && name.allows(path.group(), path.version());
  }

  /** The version in which this caches the path's resource, if it does. */
  private static @Nullable String versionOf(
      CachedResource resource, ResourcePath path, Membership membership) {
    ResourceType type = resource.type();
    if (type != null) {
      return type.isVersionOf(path.group(), path.resource()) ? type.version() : null;
    }
    ResourceName name = resource.spec().resource();
    if (!name.name().equals(path.resource()) || !membership.covers(path.group())) {
      return null;
    }
    ResourceName.Reading reading = name.readings().get(0);
    return reading.group().equals(path.group()) ? reading.version() : null;
  }

  private static StatusException notCached(
      ResourcePath path, @Nullable String cachedVersion, Membership membership) {
    String group = path.group();
    String apiVersion = (group.isEmpty() ? "" : group + "/") + path.version();
    String because =
        "%s in %s is not cached: ".formatted(Json.cite(path.resource()), Json.cite(apiVersion));
    if (!membership.covers(group)) {
      return StatusException.notCached(
          because + "no skim.resources.NAME.resource names it in that version");
    }
    String qualifiedName = path.resource() + "." + group;
    String leftOut = membership.whyLeftOut(path.resource(), group);
    if (cachedVersion != null || leftOut != null) {
      return StatusException.notCached(
          because + (cachedVersion != null ? "only version " + cachedVersion + " is" : leftOut));
    }
    if (membership.pastLimit().contains(qualifiedName)) {
      return StatusException.unavailable(because + membership.whyPastLimit());
    }
    return membership.isInDoubt(group)
        ? StatusException.notYet(because + membership.doubt())
        : StatusException.noSuchPath(
            "the apiserver's discovery did not list %s when last read: is its CRD installed?"
                .formatted(Json.cite(qualifiedName)));
  }
}
