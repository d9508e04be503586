package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.Transform;
import dev.kubeskim.config.Settings;
import dev.kubeskim.persist.Persistence;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Event;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jboss.logging.Logger;

/** Adds, replaces and removes caches while the service runs. Each store has a reflector thread. */
@Singleton
public final class ResourceManager {
  private static final Logger LOG = Logger.getLogger(ResourceManager.class);

  /** Beyond a heartbeat, longer than any wait that a reflector makes on purpose. */
  private static final Duration STUCK_AFTER = Duration.ofMinutes(5);

  /** The CDI event that follows a change of the catalog. A replaced resource is in both lists. */
  public record Changed(List<CachedResource> removed, List<CachedResource> added) {}

  private final Catalog catalog;
  private final ListerWatcher.Factory sources;
  private final Persistence disk;
  private final Ticker clock;
  private final Event<Changed> changes;
  private final ListTurns listTurns = new ListTurns();
  private final Map<Store, Thread> threads = new ConcurrentHashMap<>();

  ResourceManager(
      Catalog catalog,
      ListerWatcher.Factory sources,
      Persistence disk,
      Ticker clock,
      Event<Changed> changes) {
    this.catalog = catalog;
    this.sources = sources;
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
    threads.values().forEach(Thread::interrupt);
  }

  /** Caches exactly these. One whose settings are as before keeps its cache and its watchers. */
  public synchronized void reconcile(List<ResourceSpec> specs) {
    List<CachedResource> before = catalog.resources();
    Map<ResourceSpec, CachedResource> bySpec = new HashMap<>();
    before.forEach(resource -> bySpec.put(resource.spec(), resource));
    specs.forEach(spec -> bySpec.computeIfAbsent(spec, unused -> new CachedResource(spec, clock)));
    List<CachedResource> served = specs.stream().map(bySpec::get).toList();
    List<CachedResource> added = served.stream().filter(not(before::contains)).toList();
    List<CachedResource> removed = before.stream().filter(not(served::contains)).toList();
    catalog.replace(served);
    for (CachedResource resource : removed) {
      resource.stores().forEach(store -> requireNonNull(threads.remove(store)).interrupt());
    }
    disk.sweep();
    added.forEach(this::startReflectors);
    changes.fire(new Changed(removed, added));
  }

  /** The stores whose reflector has died, or has done nothing for far too long. */
  public List<Store> stuckStores() {
    return threads.keySet().stream().filter(this::isStuck).toList();
  }

  private boolean isStuck(Store store) {
    Thread thread = threads.get(store);
    Duration limit = store.resource().spec().heartbeat().plus(STUCK_AFTER);
    return thread != null && (!thread.isAlive() || store.sync().idleTime().compareTo(limit) >= 0);
  }

  private void startReflectors(CachedResource resource) {
    Set<Transform.SettingPath> warned = ConcurrentHashMap.newKeySet();
    ListTurns turns = listTurns.forAnotherResource();
    for (Store store : resource.stores()) {
      Thread thread = new Thread(() -> run(store, turns, warned), "reflector " + store);
      thread.setDaemon(true);
      thread.start();
      threads.put(store, thread);
    }
  }

  private void run(Store store, ListTurns turns, Set<Transform.SettingPath> warned) {
    disk.attach(store);
    try (ListerWatcher source = sources.open(store);
        Reflector reflector =
            new Reflector(source, new StoreWriter(catalog, store), turns, clock)) {
      while (true) {
        Duration pause = reflector.step();
        for (Transform.SettingPath unmatched : store.resource().unmatchedPaths()) {
          if (warned.add(unmatched)) {
            String key = store.resource().spec().key(unmatched.setting());
            LOG.warnf("%s: %s matches no object; is it a typo?", key, unmatched.path());
          }
        }
        Thread.sleep(pause.toMillis());
      }
    } catch (InterruptedException removed) {
      // On this thread, since a store has one writer. Open watches end, and late reads get 503.
      store.drop(SyncState.SYNCING, "it was stopped or replaced");
    }
  }
}
