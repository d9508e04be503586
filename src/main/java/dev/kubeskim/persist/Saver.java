package dev.kubeskim.persist;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Contact;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The rules that keep one store's file in step with the store. It has no thread: one caller runs
 * {@link #step} often, and that touches the disk only when something is due.
 */
final class Saver {
  private static final Logger LOG = Logger.getLogger(Saver.class);

  private final Folder folder;
  private final Origin origin;
  private final Catalog catalog;
  private final Supplier<Moment> clock;
  private final Store store;
  private final CachedResource resource;
  private final Path file;

  private @Nullable Saved saved;
  private long dueAt;
  private boolean refused;

  /** {@code loaded} is what the store was filled from, if anything. */
  Saver(Loader loader, Store store, @Nullable Saved loaded) {
    this.folder = loader.folder();
    this.origin = loader.origin();
    this.catalog = loader.catalog();
    this.clock = loader.clock();
    this.store = store;
    this.resource = store.resource();
    this.file = folder.fileOf(store);
    this.saved = loaded;
    this.dueAt = clock.get().ticks();
  }

  void step() {
    save(clock.get().ticks() - dueAt >= 0);
  }

  /** Saves what there is, whether or not that is due. */
  void flush() {
    save(true);
  }

  private void save(boolean due) {
    // An outage after a refusal must not bring the file back.
    Contact contact = store.sync().contact();
    refused = contact == Contact.REFUSED || (refused && contact != Contact.CAUGHT_UP);
    // In this order, whatever happens in between only makes the file claim less than is true.
    Moment now = clock.get();
    Duration staleness = store.sync().staleness();
    View view = store.view();
    boolean unwanted = refused || (view != null && !resource.spec().persists(view.type()));
    if (due && (unwanted || view != null)) {
      // Half a heartbeat leaves the other half for the writing.
      dueAt = now.ticks() + resource.spec().heartbeat().toNanos() / 2;
    }
    try {
      if (!unwanted) {
        withdraw(now, store.sync().takeWorstStaleness());
        if (due && view != null) {
          write(view, now, staleness);
          recovered();
        }
      } else if (due || saved != null) {
        delete();
      }
    } catch (IOException | RuntimeException e) {
      resource.counters().snapshotErrors.increment();
      String reason = "cannot update %s: %s".formatted(file, e);
      if (store.saveFailure() == null) {
        LOG.warnf("%s: %s; serving goes on", store, reason);
      }
      store.saveFailure(reason);
    }
  }

  /** Makes the file older at once, if a confirmation that it rests on has been taken back. */
  private void withdraw(Moment now, Duration staleness) throws IOException {
    Saved before = saved;
    if (before != null && staleness.compareTo(before.stamp().stalenessAt(clock.get())) > 0) {
      Stamp older = new Stamp(before.stamp().fileId(), before.stamp().version(), staleness, now);
      // Should this fail, the next write replaces the whole file.
      saved = null;
      if (folder.restamp(file, older)) {
        saved = before.with(older);
      }
    }
  }

  private void write(View view, Moment now, Duration staleness) throws IOException {
    Header header = header(view);
    Saved before = saved;
    if (before != null && before.holds(header, view.snapshot())) {
      Stamp stamp = new Stamp(before.stamp().fileId(), view.version(), staleness, now);
      if (folder.restamp(file, stamp)) {
        saved = before.with(stamp);
        return;
      }
    }
    Stamp stamp = new Stamp(ThreadLocalRandom.current().nextLong(), view.version(), staleness, now);
    folder.replace(file, out -> SnapshotFile.write(out, stamp, header, view.snapshot().objects()));
    saved = new Saved(stamp, header, view.snapshot());
    resource.counters().snapshotWrites.increment();
  }

  private Header header(View view) {
    return new Header(
        origin.describe(store),
        view.type(),
        catalog.serverVersion(),
        view.lastRemoval(),
        store.census(),
        view.coverage(),
        view.log().lostUpTo(),
        resource.transform().unmatchedTrimming(),
        view.snapshot().size(),
        view.upstream());
  }

  private void delete() throws IOException {
    saved = null;
    if (folder.delete(file)) {
      String reason = refused ? "the apiserver keeps refusing it" : "it is not to be persisted";
      LOG.infof("%s: deleted %s: %s", store, file, reason);
    }
    store.saveFailure(null);
  }

  private void recovered() {
    if (store.saveFailure() != null) {
      LOG.infof("%s: %s is up to date again", store, file);
    }
    store.saveFailure(null);
  }
}
