package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.memory.Memos;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ObjectMeta;
import dev.kubeskim.meta.ResourceType;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The cache that one reflector fills: a resource in one namespace, or in all. The reflector is the
 * only writer. Readers get a {@link View} in one volatile read.
 */
public final class Store {
  /** The most that its change log holds. */
  public static final int LOG_ENTRIES = 16_384;

  /** About what a write copies of the trees, beside the object that it retires. */
  static final int COPIED_BYTES = 2048;

  final QuotaClaim quota;

  private final CachedResource resource;
  private final @Nullable String namespace;
  private final Publisher publisher = new Publisher();
  private final Aliases aliases = new Aliases();
  private final SyncTracker sync;
  private final Fence fence;
  private volatile @Nullable Census census;
  private volatile @Nullable UpstreamShape upstream;
  private volatile @Nullable Horizon horizon;
  private volatile @Nullable Writer writer;
  private volatile @Nullable String saveFailure;
  private long churn;
  private boolean owesFence;
  private Coverage coverage = Coverage.ALL;
  private @Nullable Removal lastRemoval;

  /** The version of the latest view, which outlasts a {@link #drop}. */
  private long lastVersion;

  /** The highest version of any history that a restore of etcd has undone. */
  private long lostUpTo;

  Store(CachedResource resource, @Nullable String namespace, Ticker clock) {
    this.resource = resource;
    this.namespace = namespace;
    this.quota = resource.account.claimFor(this, clock);
    this.fence = new Fence(clock);
    this.sync = new SyncTracker(clock, resource.spec().freshFor());
  }

  public CachedResource resource() {
    return resource;
  }

  public Memos memos() {
    return quota.pool().memos();
  }

  /** The one namespace that is cached here, or null for all. */
  public @Nullable String namespace() {
    return namespace;
  }

  /** The present content, or null if there is none to serve. */
  public @Nullable View view() {
    return publisher.view();
  }

  /** The shape of the kube-skim that its latest content came from, which outlasts a drop. */
  @Nullable UpstreamShape upstream() {
    return upstream;
  }

  /** While this is under way, the resource has both shapes, so readers of either view are safe. */
  private void publishFrom(@Nullable UpstreamShape source, Runnable publishing) {
    boolean isNew = !Objects.equals(source, upstream);
    upstream = source;
    if (isNew) {
      resource.reshape();
    }
    publishing.run();
    if (isNew) {
      resource.reshape();
    }
  }

  /** For a store with selectors, the census at its latest list, if that could be taken. */
  public @Nullable Census census() {
    return census;
  }

  public void census(@Nullable Census taken) {
    census = taken;
  }

  /** Null until a probe or a list has told. */
  public @Nullable Horizon horizon() {
    return horizon;
  }

  public void horizon(Horizon seen) {
    horizon = seen;
  }

  /** Why its snapshot on disk cannot be updated, or null if nothing stands in the way. */
  public @Nullable String saveFailure() {
    return saveFailure;
  }

  public void saveFailure(@Nullable String reason) {
    saveFailure = reason;
  }

  /** What fills the store, or null if nothing does. */
  public @Nullable Writer writer() {
    return writer;
  }

  public void writer(@Nullable Writer filling) {
    writer = filling;
  }

  /** Whether the apiserver's latest content was not stored, for want of memory. */
  public boolean wasRefusedMemory() {
    return quota.cause() != null;
  }

  /** Whether it was refused memory, and it is too early to ask the apiserver for it again. */
  public boolean waitsForMemory() {
    return quota.waits();
  }

  public Fence fence() {
    return fence;
  }

  public Aliases aliases() {
    return aliases;
  }

  public SyncTracker sync() {
    return sync;
  }

  public SyncStatus status() {
    boolean hasSnapshot = view() != null;
    return quota.explain(sync.status(hasSnapshot), hasSnapshot);
  }

  /** Has the listener run after each new view. It runs on the writer's thread, so must be quick. */
  public void subscribe(Runnable listener) {
    publisher.subscribe(listener);
  }

  /**
   * The same, but only after a write that the filter may select, or a change that is more than one
   * write. The subscriber reads the log from the position on.
   */
  public Subscription subscribe(Filter filter, ChangeLog log, long position, Runnable listener) {
    return publisher.subscribe(filter, log, position, listener);
  }

  public void unsubscribe(Runnable listener) {
    publisher.unsubscribe(listener);
  }

  /** Drops the snapshot. Readers are told the state and the reason, and watches end with 410. */
  public void drop(SyncState state, String reason) {
    quota.forgetRefusal();
    empty(state, reason);
  }

  /** The same for want of memory, which stays on record. */
  void empty(SyncState state, String reason) {
    sync.fail(state, reason);
    countAllAsReplaced();
    publisher.publish(null);
    quota.release();
  }

  /** Gives an empty store the content that an earlier process had, and what it knew of the past. */
  public void load(
      ResourceType type,
      Snapshot snapshot,
      Coverage covered,
      long version,
      @Nullable Removal removal,
      long lost,
      @Nullable UpstreamShape source) {
    quota.setTo(snapshot);
    coverage = covered;
    lastRemoval = removal;
    lostUpTo = lost;
    resource.loading(this);
    publishFrom(source, () -> publish(type, snapshot, version, newLog(version)));
    resource.filled();
  }

  private ChangeLog newLog(long version) {
    long bytes = MemoryBudget.changeLog(resource.spec().maxBytes());
    // A client at a version that has had two contents may hold the earlier.
    long floor = coverage.changedAt() == version ? version + 1 : version;
    return new ChangeLog(floor, lostUpTo, LOG_ENTRIES, bytes, quota.pool().logs());
  }

  /** Adds or replaces an object, or throws {@link OverBudgetException}. */
  public void put(StoredObject object, long version) {
    View current = requireNonNull(view());
    StoredObject previous = current.snapshot().get(object.namespace(), object.name());
    write(current, version, previous, object);
  }

  public void delete(ObjectKey key, long version) {
    View current = requireNonNull(view());
    StoredObject previous = current.snapshot().get(key.namespace(), key.name());
    if (previous == null) {
      advance(version);
    } else {
      lastRemoval = new Removal(key, version);
      write(current, version, previous, null);
    }
  }

  private void write(
      View current, long version, @Nullable StoredObject previous, @Nullable StoredObject next) {
    Snapshot snapshot = new Snapshot(current.snapshot(), previous, next);
    quota.setTo(snapshot);
    quota.forgetRefusal();
    boolean versionOnly =
        previous != null
            && next != null
            && ObjectMeta.equalApartFromVersion(previous.json(), next.json());
    ChangeLog log = current.log();
    log.append(
        new Change(log.end(), current.version(), version, previous, next, versionOnly, false));
    churn += COPIED_BYTES + (previous == null ? 0 : HeapCost.ofRetired(previous, next));
    publish(current.type(), snapshot, version, log);
  }

  /** Moves to a later version at which nothing here has changed. */
  public void advance(long version) {
    View now = requireNonNull(view());
    if (version > now.version()) {
      publish(now.type(), now.snapshot(), version, now.log());
    }
  }

  /**
   * Changes which namespaces are cached, at the present version. It adds these objects, and removes
   * those of the namespaces that leave. Any refusal of memory stands, since the store still lacks
   * what was refused.
   *
   * @return false, with nothing changed, if the change log could not hold the difference
   * @throws OverBudgetException with nothing changed, unless the store had to be emptied
   */
  public boolean cover(Coverage next, Iterable<StoredObject> joined) {
    View before = requireNonNull(view());
    Snapshot snapshot = before.snapshot().within(next).with(joined);
    Difference difference = Difference.between(before, snapshot, before.version());
    if (difference == null) {
      return false;
    }
    quota.setTo(snapshot);
    difference.log();
    boolean isSame = snapshot.equals(before.snapshot());
    coverage = next.changedAt(isSame ? coverage.changedAt() : before.version());
    churn += COPIED_BYTES + Math.abs(before.snapshot().heapBytes() - snapshot.heapBytes());
    publish(before.type(), snapshot, before.version(), before.log());
    return true;
  }

  /**
   * Takes an upstream's whole difference, as {@link #cover} takes that of some namespaces.
   *
   * @return false, with nothing changed, if it cannot be logged
   */
  boolean amend(Iterable<ObjectKey> removed, Iterable<StoredObject> written, long version) {
    View before = requireNonNull(view());
    Snapshot snapshot = before.snapshot();
    for (ObjectKey key : removed) {
      StoredObject held = snapshot.get(key.namespace(), key.name());
      snapshot = held == null ? snapshot : new Snapshot(snapshot, held, null);
    }
    for (StoredObject object : written) {
      StoredObject held = snapshot.get(object.namespace(), object.name());
      snapshot = object.equals(held) ? snapshot : new Snapshot(snapshot, held, object);
    }
    if (snapshot.equals(before.snapshot())) {
      advance(version);
      return true;
    }
    Difference difference = Difference.between(before, snapshot, version);
    if (difference == null) {
      return false;
    }
    quota.setTo(snapshot);
    difference.log();
    lastRemoval = difference.lastRemoval();
    countAllAsReplaced();
    publish(before.type(), snapshot, version, before.log());
    return true;
  }

  /** Has every client list again once the store has, since any may hold another shape. */
  public void fenceAtNextList() {
    owesFence = true;
  }

  /** Takes a list's content. Watches go on if the difference can be logged, or else get a 410. */
  void swap(
      ResourceType type,
      Snapshot snapshot,
      Coverage covered,
      long version,
      boolean restored,
      @Nullable UpstreamShape source) {
    quota.setTo(snapshot);
    quota.forgetRefusal();
    View before = view();
    Difference difference = null;
    if (restored || version < lastVersion) {
      lostUpTo = Math.max(lostUpTo, lastVersion);
      fence.clear();
    } else if (owesFence || !Objects.equals(source, upstream)) {
      fence.raise();
    } else if (before != null && before.type().isServedAs(type)) {
      difference = Difference.between(before, snapshot, version);
      if (difference == null && source != null) {
        // An upstream's content can change while its version does not.
        fence.raise();
      }
    }
    owesFence = false;
    // A list at the same version, but of other namespaces, gives that version a second content.
    boolean isOther =
        !Objects.equals(covered.selected(), coverage.selected()) || !coverage.isComplete(version);
    coverage =
        covered.changedAt(isOther && version == lastVersion ? version : coverage.changedAt());
    ChangeLog log;
    if (before != null && difference != null) {
      log = before.log();
      difference.log();
      lastRemoval = difference.lastRemoval();
    } else {
      lastRemoval = null;
      log = newLog(version);
    }
    countAllAsReplaced();
    publishFrom(source, () -> publish(type, snapshot, version, log));
    resource.listed();
  }

  private void countAllAsReplaced() {
    View now = view();
    churn += COPIED_BYTES + (now == null ? 0 : now.snapshot().heapBytes());
  }

  private void publish(ResourceType type, Snapshot snapshot, long version, ChangeLog log) {
    lastVersion = version;
    fence.publishing(version);
    publisher.publish(
        new View(
            this, type, snapshot, coverage, version, log, log.end(), churn, lastRemoval, upstream));
  }

  @Override
  public String toString() {
    return resource.spec().name() + (namespace == null ? "" : " in " + namespace);
  }
}
