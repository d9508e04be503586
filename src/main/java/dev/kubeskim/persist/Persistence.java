package dev.kubeskim.persist;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Store;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.config.Settings;
import dev.kubeskim.meta.ResourceType;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Snapshots on disk, as the rest of the service sees them. One thread does all the writing, so a
 * slow write delays no reflector and no request. Without {@code skim.snapshot-dir} it does nothing.
 */
@Singleton
public final class Persistence {
  private static final Logger LOG = Logger.getLogger(Persistence.class);

  private static final Duration STEP = Duration.ofMillis(500);

  /** A disk that hangs must not use up a pod's grace period. */
  private static final Duration LAST_WRITE = Duration.ofSeconds(10);

  private final Catalog catalog;
  private final @Nullable Loader loader;
  private final Map<Store, Saver> savers = new ConcurrentHashMap<>();
  private final ScheduledThreadPoolExecutor writer =
      new ScheduledThreadPoolExecutor(
          1, Persistence::newThread, new ThreadPoolExecutor.DiscardPolicy());

  @SuppressWarnings("FutureReturnValueIgnored") // A saver reports its own failures.
  Persistence(
      Settings settings, Catalog catalog, Provider<ClusterCredentials> credentials, Ticker clock) {
    this.catalog = catalog;
    this.loader =
        settings
            .skim()
            .snapshotDir()
            .map(folder -> loader(folder, credentials.get(), catalog, clock))
            .orElse(null);
    if (loader != null) {
      long millis = STEP.toMillis();
      writer.scheduleWithFixedDelay(
          () -> forEachSaver(Saver::step), millis, millis, TimeUnit.MILLISECONDS);
    }
  }

  private static @Nullable Loader loader(
      Path folder, ClusterCredentials credentials, Catalog catalog, Ticker clock) {
    try {
      Origin origin =
          Origin.of(
              credentials.cluster(),
              credentials.hasUpstream() ? credentials.upstream().url() : null);
      return new Loader(Folder.at(folder), origin, catalog, Moment.clock(clock));
    } catch (IOException e) {
      LOG.warnf("skim.snapshot-dir: no snapshots are kept: %s", e);
      return null;
    }
  }

  private static Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "snapshots");
    thread.setDaemon(true);
    return thread;
  }

  /** Fills a new store from its file, and keeps the file current. Only its writer may call this. */
  public void attach(Store store) {
    if (loader != null) {
      savers.put(store, new Saver(loader, store, loader.load(store)));
    }
  }

  /** The resources that have a file. It reads the disk. */
  public List<ResourceType> savedTypes() {
    return loader == null ? List.of() : new Sweeper(loader.folder(), loader.origin()).types();
  }

  /** Has the files deleted that no resource in the catalog needs. */
  public void sweep() {
    if (loader != null) {
      Sweeper sweeper = new Sweeper(loader.folder(), loader.origin());
      writer.execute(() -> sweeper.sweep(catalog.resources()));
    }
  }

  /** Writes every file for the last time. The stores must still have their content. */
  public void stop() throws InterruptedException {
    if (loader != null) {
      writer.execute(() -> forEachSaver(Saver::flush));
    }
    writer.shutdown();
    if (!writer.awaitTermination(LAST_WRITE.toSeconds(), TimeUnit.SECONDS)) {
      LOG.warn("skim.snapshot-dir: the last write takes too long; stopping without it");
    }
  }

  private void forEachSaver(Consumer<Saver> action) {
    savers.keySet().removeIf(store -> store.resource().isRetired());
    // A cache that is being built aside may have the same file as the one that is served.
    Set<CachedResource> served = Set.copyOf(catalog.resources());
    savers.forEach(
        (store, saver) -> {
          if (served.contains(store.resource())) {
            action.accept(saver);
          }
        });
  }
}
