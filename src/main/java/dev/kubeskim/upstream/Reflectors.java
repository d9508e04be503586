package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.Transform;
import dev.kubeskim.cache.Typos;
import dev.kubeskim.persist.Persistence;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jboss.logging.Logger;

/** Runs a reflector for each store. */
@Singleton
public final class Reflectors {
  private static final Logger LOG = Logger.getLogger(Reflectors.class);

  /** Beyond a heartbeat, longer than any wait that a reflector makes on purpose. */
  private static final Duration STUCK_AFTER = Duration.ofMinutes(5);

  private final Catalog catalog;
  private final ListerWatcher.Factory sources;
  private final Persistence disk;
  private final Ticker clock;
  private final ListTurns listTurns = new ListTurns();
  private final Map<Store, Thread> threads = new ConcurrentHashMap<>();

  Reflectors(Catalog catalog, ListerWatcher.Factory sources, Persistence disk, Ticker clock) {
    this.catalog = catalog;
    this.sources = sources;
    this.disk = disk;
    this.clock = clock;
  }

  /** Stops filling the resource's stores, and empties them. It does not wait for that. */
  void stop(CachedResource resource) {
    resource.stores().forEach(store -> requireNonNull(threads.remove(store)).interrupt());
  }

  void stopAll() {
    threads.values().forEach(Thread::interrupt);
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

  /** Begins to fill the resource's stores. */
  void start(CachedResource resource) {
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
        for (Transform.SettingPath unmatched : Typos.of(store.resource(), catalog)) {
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
