package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Wildcard;
import dev.kubeskim.request.ResourceSet;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the resources of a list over several, or says why one of them would be missing. */
final class ResourceSetFinder {
  private ResourceSetFinder() {}

  /**
   * The resources in the order of their names, and each in one version.
   *
   * @param inNamespace whether the list is of one namespace, so that wildcards pass over what is
   *     cluster-scoped
   */
  static List<CachedResource> find(Catalog.Edition now, ResourceSet asked, boolean inNamespace) {
    SortedMap<String, CachedResource> found = new TreeMap<>();
    for (ResourceName name : asked.names()) {
      CachedResource resource = named(now, name);
      refuse(inNamespace && !type(resource).namespaced(), name + " is in no namespace");
      CachedResource other = found.put(type(resource).qualifiedName(), resource);
      refuse(other != null && !other.equals(resource), name + " is named in two versions");
    }
    for (Wildcard wildcard : asked.wildcards()) {
      for (CachedResource resource : covered(now, wildcard)) {
        if (!inNamespace || type(resource).namespaced()) {
          found.putIfAbsent(type(resource).qualifiedName(), resource);
        }
      }
    }
    return List.copyOf(found.values());
  }

  /** Why a wildcard may cover more than is cached, or null if there is no doubt. */
  static @Nullable String doubt(Membership membership, ResourceSet asked) {
    boolean mayBeBehind =
        !membership.failure().isEmpty()
            && asked.wildcards().stream().anyMatch(each -> overlaps(membership.wildcards(), each));
    return mayBeBehind || membership.unanswered().stream().anyMatch(asked::covers)
        ? "a resource may be missing from a wildcard: " + membership.doubt()
        : null;
  }

  private static CachedResource named(Catalog.Edition now, ResourceName name) {
    List<CachedResource> meant = served(now, type -> ApiResource.of(type).answersTo(name));
    if (meant.isEmpty()) {
      checkDiscovered(
          now, configured -> name.fitsAnyGroup() || configured.mayBeIn(groupsOf(name)::contains));
      if (groupsOf(name).stream().anyMatch(now.membership()::awaitsDiscovery)) {
        throw notKnownYet(name.toString(), now);
      }
      throw notServed(name.toString());
    }
    refuse(
        meant.stream().map(each -> type(each).qualifiedName()).distinct().count() > 1,
        "several cached resources are called " + name + "; write PLURAL.GROUP");
    return meant.get(0);
  }

  private static List<String> groupsOf(ResourceName name) {
    return name.readings().stream().map(ResourceName.Reading::group).toList();
  }

  private static List<CachedResource> covered(Catalog.Edition now, Wildcard wildcard) {
    Membership membership = now.membership();
    if (overlaps(membership.unknown(), wildcard)) {
      throw notKnownYet(wildcard.toString(), now);
    }
    for (String name : membership.pastLimit()) {
      if (wildcard.covers(name.substring(name.indexOf('.') + 1))) {
        throw StatusException.unavailable(name + " is not cached: " + membership.whyPastLimit());
      }
    }
    checkDiscovered(now, configured -> configured.mayBeIn(wildcard::covers));
    List<CachedResource> covered = served(now, type -> wildcard.covers(type.group()));
    if (covered.isEmpty()) {
      throw notServed(wildcard.toString());
    }
    return covered;
  }

  private static List<CachedResource> served(Catalog.Edition now, Predicate<ResourceType> wanted) {
    return now.resources().stream()
        .filter(
            resource ->
                resource.type() != null && wanted.test(type(resource)) && !isAbsent(resource))
        .toList();
  }

  static boolean isAbsent(CachedResource resource) {
    return resource.stores().get(0).view() == null && resource.status().state() == SyncState.ABSENT;
  }

  /** Refuses while a resource that discovery has not answered for could be one of those wanted. */
  private static void checkDiscovered(Catalog.Edition now, Predicate<ResourceName> mayBeWanted) {
    for (CachedResource resource : now.resources()) {
      if (resource.type() == null
          && !isAbsent(resource)
          && mayBeWanted.test(resource.spec().resource())) {
        throw ResourceScope.unserved(resource, resource.status());
      }
    }
  }

  private static boolean overlaps(List<Wildcard> configured, Wildcard asked) {
    return configured.stream().anyMatch(asked::overlaps);
  }

  private static StatusException notKnownYet(String entry, Catalog.Edition now) {
    return StatusException.notYet(entry + " is not known yet: " + now.membership().doubt());
  }

  private static StatusException notServed(String entry) {
    return StatusException.forbidden(
        entry
            + " is not cached: no skim.resources.NAME.resource has it, or its CRD is not installed; write PLURAL.GROUP, *.GROUP or *.*.DOMAIN");
  }

  private static void refuse(boolean wrong, String problem) {
    if (wrong) {
      throw StatusException.badParameter("resources", problem);
    }
  }

  private static ResourceType type(CachedResource resource) {
    return requireNonNull(resource.type());
  }
}
