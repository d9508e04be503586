package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.Transform;
import dev.kubeskim.cache.Typos;
import dev.kubeskim.persist.Persistence;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Runs a reflector for each store, on a few threads that they all share. */
@Singleton
public final class Reflectors {
  private static final Logger LOG = Logger.getLogger(Reflectors.class);

  /** None waits for the apiserver. One may be long over a large list's indexes, or over a file. */
  private static final int THREADS = 4;

  /** Resources that agree in this share one watch on the namespaces. */
  private record Selector(String labels, Duration heartbeat) {
    static Selector of(ResourceSpec spec) {
      return new Selector(spec.namespaceSelector(), spec.heartbeat());
    }
  }

  private final Catalog catalog;
  private final ObjectPool pool;
  private final ListerWatcher.Factory sources;
  private final Persistence disk;
  private final Ticker clock;
  private final Turns listTurns = Turns.atListing();
  private final ScheduledExecutorService threads = new ReflectorThreads("reflectors", THREADS);
  private final Map<Store, ReflectorLoop> loops = new ConcurrentHashMap<>();
  private final Map<Selector, SelectedNamespaces> selections = new HashMap<>();

  Reflectors(
      Catalog catalog,
      ObjectPool pool,
      ListerWatcher.Factory sources,
      Persistence disk,
      Ticker clock) {
    this.catalog = catalog;
    this.pool = pool;
    this.sources = sources;
    this.disk = disk;
    this.clock = clock;
  }

  /** Begins to fill the resource's stores. */
  synchronized void start(CachedResource resource) {
    ResourceSpec spec = resource.spec();
    SelectedNamespaces namespaces =
        spec.namespaceSelector().isEmpty()
            ? null
            : selections.computeIfAbsent(Selector.of(spec), unused -> select(spec));
    Set<Transform.SettingPath> warned = ConcurrentHashMap.newKeySet();
    run(
        resource,
        namespaces,
        () -> warnOfTypos(resource, warned),
        store -> {
          disk.attach(store);
          NamespaceFilter filter =
              namespaces == null ? null : new NamespaceFilter(namespaces, store);
          return new StoreWriter(catalog, store, filter);
        });
  }

  private SelectedNamespaces select(ResourceSpec spec) {
    SelectedNamespaces namespaces = new SelectedNamespaces(spec, pool, clock);
    // In a catalog of its own, it does not stand in the way of a served cache of namespaces.
    run(
        namespaces.resource(),
        null,
        () -> {},
        store -> new StoreWriter(new Catalog(), store, null));
    return namespaces;
  }

  private void run(
      CachedResource resource,
      @Nullable SelectedNamespaces namespaces,
      Runnable afterEachStep,
      Function<Store, StoreWriter> sinks) {
    Turns turns = listTurns.forAnotherResource();
    ListerWatcher.Opener opener = sources.forResource(resource, threads);
    for (Store store : resource.storesToFill()) {
      TaskQueue tasks = new TaskQueue(threads);
      ReflectorLoop loop = new ReflectorLoop(store, tasks, afterEachStep);
      ProbeSlot slot = new ProbeSlot(loops.size(), resource.spec().heartbeat(), clock);
      loops.put(store, loop);
      if (namespaces != null) {
        namespaces.subscribe(store, loop::followNamespaces);
      }
      loop.start(
          () -> {
            StoreWriter sink = sinks.apply(store);
            return new Reflector(
                opener.open(store, tasks), sink, () -> turns.ask(tasks), clock, slot);
          });
    }
  }

  private void warnOfTypos(CachedResource resource, Set<Transform.SettingPath> warned) {
    // The second question walks all of the resource's stores.
    if (warned.containsAll(resource.transform().unseen())) {
      return;
    }
    for (Transform.SettingPath unmatched : Typos.of(resource, catalog)) {
      if (warned.add(unmatched)) {
        String key = resource.spec().key(unmatched.setting());
        LOG.warnf("%s: %s matches no object; is it a typo?", key, unmatched.path());
      }
    }
  }

  /** Stops filling the resource's stores, and empties them. It does not wait for that. */
  synchronized void stop(CachedResource resource) {
    resource.storesToFill().forEach(store -> requireNonNull(loops.remove(store)).stop());
    Selector selector = Selector.of(resource.spec());
    SelectedNamespaces namespaces = selections.get(selector);
    if (namespaces != null) {
      resource.stores().forEach(namespaces::unsubscribe);
      if (!namespaces.hasFollowers()) {
        selections.remove(selector);
        namespaces.resource().retire();
        stop(namespaces.resource());
      }
    }
  }

  void stopAll() {
    loops.values().forEach(ReflectorLoop::stop);
    TaskQueue.stop(threads);
  }

  /** The stores whose reflector has died, or has done nothing for far too long. */
  public List<Store> stuckStores() {
    return loops.entrySet().stream()
        .filter(each -> each.getValue().isStuck())
        .map(Map.Entry::getKey)
        .toList();
  }
}
