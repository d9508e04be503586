package dev.kubeskim.cache;

import dev.kubeskim.json.Key;
import dev.kubeskim.meta.ObjectMeta;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a relist found changed, as entries for the change log: the objects that are gone, and then
 * the new and changed ones in the order of their own versions. When namespaces join or leave, their
 * objects are a difference too, which begins and ends at one version.
 */
final class Difference {
  private static final Key UID = new Key("uid");

  /** An entry that has yet to get its position. The order of a removal is zero. */
  private record Entry(
      long order,
      @Nullable StoredObject previous,
      @Nullable StoredObject next,
      boolean versionOnly) {}

  private final View before;
  private final Snapshot after;
  private final long version;
  private final List<Entry> entries = new ArrayList<>();
  private long weight = ChangeLog.weight(null, null);
  private boolean hasSilentChanges;
  private @Nullable Removal lastRemoval;

  private Difference(View before, Snapshot after, long version) {
    this.before = before;
    this.after = after;
    this.version = version;
    this.lastRemoval = before.lastRemoval();
  }

  /**
   * The difference from a view to a list at a version that is no lower. It is null if the view's
   * log could not hold it, or if the list cannot have come from the view by writes.
   */
  static @Nullable Difference between(View before, Snapshot after, long version) {
    Difference difference = new Difference(before, after, version);
    return after.equals(before.snapshot()) || difference.gather() ? difference : null;
  }

  /** Gives up at the first entry too many, so it never holds more of them than the log would. */
  private boolean gather() {
    Iterator<StoredObject> olds = before.snapshot().byKey.iterator();
    Iterator<StoredObject> news = after.byKey.iterator();
    StoredObject old = nextOf(olds);
    StoredObject listed = nextOf(news);
    while (old != null || listed != null) {
      int order =
          old == null ? 1 : listed == null ? -1 : StoredObject.KEY_ORDER.compare(old, listed);
      if (!compare(order <= 0 ? old : null, order >= 0 ? listed : null)
          || !before.log().couldHold(entries.size() + 1, weight)) {
        return false;
      }
      old = order <= 0 ? nextOf(olds) : old;
      listed = order >= 0 ? nextOf(news) : listed;
    }
    entries.sort(Comparator.comparingLong(Entry::order));
    return true;
  }

  /** Notes what became of one key, or says that no write in the gap can explain it. */
  private boolean compare(@Nullable StoredObject old, @Nullable StoredObject listed) {
    if (old == null) {
      return listed == null || written(null, listed, false);
    }
    if (listed == null) {
      lastRemoval = new Removal(old.key(), before.version());
      add(new Entry(0, old, null, false));
      return true;
    }
    if (Arrays.equals(old.json(), listed.json())) {
      return true;
    }
    if (!uid(old).equals(uid(listed))) {
      add(new Entry(0, old, null, false));
      return written(null, listed, false);
    }
    boolean versionOnly = ObjectMeta.equalApartFromVersion(old.json(), listed.json());
    // An upstream may have skipped the write, or have sent the old object with an interim version.
    boolean silent =
        versionOnly
            && (before.store().resource().spec().skipUnchanged()
                || old.version() == listed.version()
                || (before.upstream() != null && listed.version() <= before.version()));
    hasSilentChanges |= silent;
    return silent || written(old, listed, versionOnly);
  }

  private boolean written(@Nullable StoredObject old, StoredObject listed, boolean versionOnly) {
    long writtenAt = listed.version();
    add(new Entry(writtenAt, old, listed, versionOnly));
    UpstreamShape upstream = before.upstream();
    boolean isNews =
        before.version() < writtenAt
            || !before.hasAllOf(listed.namespace())
            || (old == null && upstream != null && upstream.selectsNamespaces());
    return isNews && writtenAt <= version;
  }

  private void add(Entry entry) {
    entries.add(entry);
    weight += ChangeLog.weight(entry.previous(), entry.next());
  }

  /** Appends the entries and their end to the view's log, unless the list is the view itself. */
  void log() {
    if (hasSilentChanges) {
      before.log().chargeFor(this::wasReplacedSilently);
    }
    if (entries.isEmpty() && version == before.version()) {
      return;
    }
    entries.forEach(entry -> append(entry.previous(), entry.next(), entry.versionOnly()));
    append(null, null, false);
  }

  private boolean wasReplacedSilently(StoredObject object) {
    StoredObject listed = after.get(object.namespace(), object.name());
    return listed != null
        && !listed.equals(object)
        && object.equals(before.snapshot().get(object.namespace(), object.name()))
        && ObjectMeta.equalApartFromVersion(object.json(), listed.json());
  }

  private void append(
      @Nullable StoredObject previous, @Nullable StoredObject next, boolean versionOnly) {
    ChangeLog log = before.log();
    log.append(new Change(log.end(), before.version(), version, previous, next, versionOnly, true));
  }

  /** An object that is gone from the list, or else the view's last removal. */
  @Nullable Removal lastRemoval() {
    return lastRemoval;
  }

  private static @Nullable StoredObject nextOf(Iterator<StoredObject> objects) {
    return objects.hasNext() ? objects.next() : null;
  }

  private static String uid(StoredObject object) {
    return ObjectMeta.of(object.json()).get(UID).text();
  }
}
