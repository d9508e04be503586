package dev.kubeskim.persist;

import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.OverBudgetException;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.Transform;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Fills an empty store from its file, or logs why not. It runs on the store's writer's thread. */
record Loader(Folder folder, Origin origin, Catalog catalog, Supplier<Moment> clock) {
  private static final Logger LOG = Logger.getLogger(Loader.class);

  private static final String REASON =
      "it was loaded from a snapshot on disk, and has not caught up with the apiserver";

  /** What was loaded, or null if the store is still empty. */
  @Nullable Saved load(Store store) {
    Path path = folder.fileOf(store);
    Relist relist = new Relist(store);
    String problem;
    try (FileChannel file = folder.open(path)) {
      long startedAt = clock.get().ticks();
      Saved saved = load(SnapshotFile.verified(file), store, relist);
      LOG.infof(
          "%s: loaded %d objects from %s in %d ms; they are %d s old",
          store,
          relist.size(),
          path,
          Duration.ofNanos(clock.get().ticks() - startedAt).toMillis(),
          store.sync().staleness().toSeconds());
      return saved;
    } catch (NoSuchFileException firstStart) {
      return null;
    } catch (UnusableFileException | OverBudgetException e) {
      problem = e.getMessage();
    } catch (IOException e) {
      problem = e.toString();
    } catch (RuntimeException e) {
      // The message might quote an object.
      problem = "its content makes no sense (" + e.getClass().getName() + ")";
    }
    relist.abort();
    LOG.warnf("%s: ignoring %s: %s", store, path, problem);
    return null;
  }

  private Saved load(SnapshotFile file, Store store, Relist relist) throws IOException {
    Header header = file.header();
    if (!store.resource().spec().persists(header.type())) {
      folder.delete(folder.fileOf(store));
      throw new UnusableFileException(
          "the settings keep this resource off the disk, so it is deleted");
    }
    origin.check(header.origin(), store);
    Transform transform = store.resource().transform();
    transform.matchedAllBut(header.unmatched());
    file.readObjects((json, receivedSize) -> relist.add(transform.restore(json, receivedSize)));
    Snapshot objects = relist.toSnapshot();
    // The age and the reason are in place before a reader can see the objects.
    store.sync().backdate(file.stamp().stalenessAt(clock.get()));
    if (!catalog.presume(store.resource(), header.type(), header.serverVersion())) {
      throw new UnusableFileException("its resource is now served at another path, or twice");
    }
    store.sync().fail(SyncState.SYNCING, REASON);
    store.census(header.census());
    store.load(
        header.type(),
        objects,
        header.coverage(),
        file.stamp().version(),
        header.lastRemoval(),
        header.lostUpTo(),
        header.upstream() == null ? null : store.resource().shared(header.upstream()));
    return new Saved(file.stamp(), header, objects);
  }
}
