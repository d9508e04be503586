package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.NOW;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.kubeskim.cache.Census;
import dev.kubeskim.cache.Removal;
import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.upstream.ListerWatcher.Sample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Asks whether the apiserver still has the writes that a store has applied. A restore of etcd loses
 * the newest writes and uses their versions again, so a resumed watch would never tell.
 */
record RestoreCheck(ListerWatcher source, StoreWriter sink) {
  /** More than one, since a controller may make the same write again at the same version. */
  private static final int NEWEST_OBJECTS = 2;

  /**
   * Fails unless the newest writes are still there. The apiserver must have reached our version.
   *
   * @return the check that the resumed watch has yet to make
   */
  CompletableFuture<Replay> run() {
    View view = sink.view();
    List<StoredObject> newest = view.snapshot().newest(NEWEST_OBJECTS);
    List<ObjectKey> keys = new ArrayList<>(newest.stream().map(StoredObject::key).toList());
    long lastWrite = newest.isEmpty() ? 1 : newest.get(0).version();
    Removal removal = view.lastRemoval();
    if (removal != null && view.hasAllOf(removal.key().namespace())) {
      keys.add(removal.key());
      lastWrite = Math.max(lastWrite, removal.version());
    }
    CompletableFuture<Void> checks = Futures.done();
    for (ObjectKey key : keys) {
      checks = checks.thenCompose(unused -> checkObject(view, key));
    }
    Census census =
        sink.spec().hasSelectors()
            ? sink.store().census()
            : new Census(view.version(), view.snapshot().size());
    if (source.report() == null && census != null && census.version() <= view.version()) {
      checks = checks.thenCompose(unused -> checkCount(view, census));
    }
    Replay replay = new Replay(view, lastWrite);
    return checks.thenApply(unused -> replay);
  }

  private CompletableFuture<Void> checkObject(View view, ObjectKey key) {
    // If our version has been compacted away, an object that is unchanged proves just as much.
    return Futures.catching(
            source.find(view.type(), key, view.version()),
            e -> e.isVersionUnavailable() ? source.find(view.type(), key, NOW) : failedFuture(e))
        .thenAccept(found -> compare(view, key, found));
  }

  private void compare(View view, ObjectKey key, Sample found) {
    Chain.requireShape(source.report(), view.upstream());
    StoredObject held = view.snapshot().get(key.namespace(), key.name());
    StoredObject theirs =
        found.item().exists() ? sink.trim(view.type(), found.item().bytes()) : null;
    if (theirs != null && !theirs.key().equals(key)) {
      throw UpstreamException.unsure("this API does not select by name");
    }
    if (Arrays.equals(theirs == null ? null : theirs.json(), held == null ? null : held.json())) {
      return;
    }
    if (source.report() != null) {
      // An upstream may skip a write that changes nothing, and may be any of its replicas.
      if (theirs != null && held != null && theirs.fingerprint() == held.fingerprint()) {
        return;
      }
      throw UpstreamException.unsure("the upstream's copy of an object differs from ours");
    }
    if (found.version() != view.version()) {
      throw UpstreamException.unsure("version " + view.version() + " can no longer be read");
    }
    boolean sameWrite = theirs != null && held != null && theirs.version() == held.version();
    throw UpstreamException.restored(
        "an object differs from ours at version " + view.version(),
        sameWrite ? " or a change of the CRD's defaults or conversion" : "");
  }

  private CompletableFuture<Void> checkCount(View view, Census ours) {
    return Futures.catching(
        source.probe(view.type(), ours.version()).thenAccept(then -> compare(ours, then)),
        e -> e.isVersionUnavailable() ? Futures.done() : failedFuture(e));
  }

  private static void compare(Census ours, Sample then) {
    Long count = then.version() == ours.version() ? then.count() : null;
    if (count != null && count != ours.count()) {
      throw UpstreamException.restored("the count differs from ours at version " + ours.version());
    }
  }
}
