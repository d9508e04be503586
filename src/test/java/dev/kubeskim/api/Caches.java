package dev.kubeskim.api;

import static java.util.stream.Collectors.toCollection;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.config.Settings;
import dev.kubeskim.upstream.ResourceManager;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;

/** Chooses what the service caches. Names are those of src/test/settings/application.properties. */
@Singleton
public record Caches(Settings settings, Catalog catalog, ResourceManager manager) {
  /** Leaves the service with this one cache, new, synced and empty. */
  public Feed only(String name) {
    return onlyUnsynced(name).sync();
  }

  /** Leaves the service with this one cache, which discovery has not found yet. */
  Feed onlyUnsynced(String name) {
    reconcile(List.of());
    return add(name);
  }

  /** Adds a cache that discovery has not found yet. */
  public Feed add(String name) {
    List<ResourceSpec> specs =
        catalog.resources().stream()
            .map(CachedResource::spec)
            .collect(toCollection(ArrayList::new));
    specs.add(spec(name));
    reconcile(specs);
    return feed(name);
  }

  /** Caches exactly these, as at a start with no wildcards. */
  public void reconcile(List<ResourceSpec> specs) {
    manager.reconcile(specs, Membership.NONE, true);
  }

  /** A feed for a cache that is running. */
  public Feed feed(String name) {
    return new Feed(
        catalog,
        catalog.resources().stream()
            .filter(resource -> resource.spec().name().equals(name))
            .findFirst()
            .orElseThrow());
  }

  /** A feed for the one cache that is being built aside. */
  public Feed successor() {
    return new Feed(catalog, catalog.edition().rebuilds().get(0).successor());
  }

  public ResourceSpec spec(String name) {
    return settings.resources().stream()
        .filter(spec -> spec.name().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
