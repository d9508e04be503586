package dev.kubeskim.upstream;

import static java.util.function.Predicate.not;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.config.Settings;
import dev.kubeskim.persist.Persistence;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Event;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Adds, replaces and removes caches while the service runs. */
@Singleton
public final class ResourceManager {
  /** The CDI event that follows a change of the catalog. A replaced resource is in both lists. */
  public record Changed(List<CachedResource> removed, List<CachedResource> added) {}

  private final Catalog catalog;
  private final Reflectors reflectors;
  private final ObjectPool pool;
  private final Persistence disk;
  private final Ticker clock;
  private final Event<Changed> changes;

  ResourceManager(
      Catalog catalog,
      Reflectors reflectors,
      ObjectPool pool,
      Persistence disk,
      Ticker clock,
      Event<Changed> changes) {
    this.catalog = catalog;
    this.reflectors = reflectors;
    this.pool = pool;
    this.disk = disk;
    this.clock = clock;
    this.changes = changes;
  }

  void start(@Observes StartupEvent event, Settings settings) {
    reconcile(settings.resources());
  }

  void stop(@Observes ShutdownEvent event) throws InterruptedException {
    // First, because a reflector that is stopped empties its store.
    disk.stop();
    reflectors.stopAll();
  }

  /** Caches exactly these. One whose settings are as before keeps its cache and its watchers. */
  public synchronized void reconcile(List<ResourceSpec> specs) {
    List<CachedResource> before = catalog.resources();
    Map<ResourceSpec, CachedResource> bySpec = new HashMap<>();
    before.forEach(resource -> bySpec.put(resource.spec(), resource));
    specs.forEach(
        spec -> bySpec.computeIfAbsent(spec, unused -> new CachedResource(spec, pool, clock)));
    List<CachedResource> served = specs.stream().map(bySpec::get).toList();
    List<CachedResource> added = served.stream().filter(not(before::contains)).toList();
    List<CachedResource> removed = before.stream().filter(not(served::contains)).toList();
    catalog.replace(served);
    removed.forEach(reflectors::stop);
    disk.sweep();
    added.forEach(reflectors::start);
    changes.fire(new Changed(removed, added));
  }
}
