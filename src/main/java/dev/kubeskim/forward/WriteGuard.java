package dev.kubeskim.forward;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.config.Settings;
import dev.kubeskim.fleet.Fleet;
import dev.kubeskim.fleet.FleetStatus;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.ResourcePath;
import dev.kubeskim.request.ResourceSet;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps trimmed objects from being written back. An update replaces the whole object, and a patch
 * replaces whole lists, so either would erase what the client never saw. It cannot be told which
 * write was made from a cache's copy, so all are refused that could have been.
 */
@Singleton
final class WriteGuard {
  private final Catalog catalog;
  private final boolean hasUpstream;
  private final Supplier<@Nullable FleetStatus> fleet;

  @Inject
  WriteGuard(Catalog catalog, Settings settings, Fleet fleet) {
    this(catalog, settings.skim().upstream().isPresent(), fleet::status);
  }

  WriteGuard(Catalog catalog, boolean hasUpstream, Supplier<@Nullable FleetStatus> fleet) {
    this.catalog = catalog;
    this.hasUpstream = hasUpstream;
    this.fleet = fleet;
  }

  /** Null if the write is safe. */
  @Nullable StatusException refusalOf(Verb verb, ResourcePath path) {
    // A Scale is a type of its own. Any other subresource may take the whole object.
    if ((verb != Verb.UPDATE && verb != Verb.PATCH) || path.subresource().equals("scale")) {
      return null;
    }
    String danger = "kube-skim does not forward %s on %s, which could erase fields: ";
    String what = danger.formatted(verb == Verb.UPDATE ? "PUT" : "PATCH", path.qualifiedName());
    Catalog.Edition now = catalog.edition();
    if (now.membership().awaitsDiscovery(path.group())) {
      return StatusException.notYet(what + "it is not known yet whether a wildcard caches it");
    }
    FleetStatus others = fleet.get();
    if (others != null && others.replicas() == 0) {
      return StatusException.notYet(what + "the Leases of skim.fleet have not been read");
    }
    for (CachedResource resource : now.withSuccessors()) {
      if (!mayBe(resource, path)) {
        continue;
      }
      String setting = resource.shape().endangers(verb);
      if (setting != null) {
        return isSurely(resource, path)
            ? StatusException.methodNotAllowed(
                what + "its objects are trimmed by " + setting + "; write to the apiserver")
            : StatusException.notYet(what + setting + " may turn out to trim it");
      }
      if (hasUpstream && hasNeverHeardOfShape(resource)) {
        return StatusException.notYet(what + "the upstream has not said how it trims them");
      }
      if (others != null && !others.failure().isEmpty()) {
        return StatusException.notYet(what + "the Leases of skim.fleet cannot be read");
      }
    }
    if (others != null
        && others.hazards().getOrDefault(path.qualifiedName(), Set.of()).contains(verb)) {
      return StatusException.unavailable(
          what + "another replica of skim.fleet trims it, by keep, drop or strip-bookkeeping");
    }
    return null;
  }

  /** Null unless a cache of the read is trimmed, and another replica would still write it back. */
  @Nullable StatusException refusalToServe(ApiRequest.Read read) {
    FleetStatus others = fleet.get();
    if (others == null || others.writers().isEmpty()) {
      return null;
    }
    ResourcePath path = read.info().path();
    ResourceSet several = read.options().resources();
    Stream<CachedResource> resources =
        several == null
            ? Stream.ofNullable(catalog.find(path.group(), path.version(), path.resource()))
            : catalog.resources().stream()
                .filter(each -> each.type() != null && several.has(each.type()));
    return resources
        .filter(resource -> !others.mayServe(resource))
        .findFirst()
        .map(resource -> requireNonNull(resource.type()).qualifiedName())
        .map(
            name ->
                StatusException.notYet(
                    "the other replicas of skim.fleet have yet to learn that this one trims "
                        + name))
        .orElse(null);
  }

  /** Whether it caches the path's resource, in any version, or may once discovery has answered. */
  private static boolean mayBe(CachedResource resource, ResourcePath path) {
    if (resource.type() != null) {
      return isSurely(resource, path);
    }
    ResourceName name = resource.spec().resource();
    // A kind or a short name could stand for any plural.
    return (name.name().equals(path.resource()) || resource.status().state() != SyncState.ABSENT)
        && name.mayBeIn(path.group()::equals);
  }

  private static boolean isSurely(CachedResource resource, ResourcePath path) {
    ResourceType type = resource.type();
    return type == null
        ? resource.spec().resource().name().equals(path.resource())
        : type.isVersionOf(path.group(), path.resource());
  }

  private static boolean hasNeverHeardOfShape(CachedResource resource) {
    return resource.shape().upstreams().isEmpty()
        && resource.snapshots().isEmpty()
        && resource.status().state() != SyncState.ABSENT;
  }
}
