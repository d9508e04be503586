package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The cache that one reflector fills: a resource in one namespace, or in all. The reflector is the
 * only writer. Readers get a {@link View} in one volatile read, and never block it.
 */
public final class Store {
  private static final int LOG_ENTRIES = 16_384;
  private static final long LOG_BYTES = 32 << 20;

  /** About what a write copies of the trees, beside the object that it retires. */
  private static final int COPIED_BYTES = 2048;

  private record Trouble(State state, String reason) {}

  private final CachedResource resource;
  private final @Nullable String namespace;
  private final Set<Runnable> listeners = ConcurrentHashMap.newKeySet();
  private volatile @Nullable View view;
  private volatile @Nullable Trouble trouble;
  private volatile long confirmedAt;
  private volatile long workingAt = System.nanoTime();
  private volatile boolean abandoned;
  private long claimedBytes;
  private long churn;

  Store(CachedResource resource, @Nullable String namespace) {
    this.resource = resource;
    this.namespace = namespace;
  }

  public CachedResource resource() {
    return resource;
  }

  /** The one namespace that is cached here, or null for all. */
  public @Nullable String namespace() {
    return namespace;
  }

  /** The present content, or null if there is none to serve. */
  public @Nullable View view() {
    return view;
  }

  public SyncStatus status() {
    boolean serving = view != null;
    Trouble known = trouble;
    if (!serving) {
      return known == null
          ? new SyncStatus(State.SYNCING, "the first list has not finished", null)
          : new SyncStatus(known.state(), known.reason(), null);
    }
    Duration staleness = Duration.ofNanos(System.nanoTime() - confirmedAt);
    if (known != null) {
      return new SyncStatus(State.STALE, known.reason(), staleness);
    }
    return staleness.compareTo(resource.spec().freshFor()) > 0
        ? new SyncStatus(State.STALE, "the apiserver has not confirmed the cache", staleness)
        : new SyncStatus(State.SYNCED, "", staleness);
  }

  /** Has the listener run after each new view. It runs on the writer's thread, so must be quick. */
  public void subscribe(Runnable listener) {
    listeners.add(listener);
  }

  public void unsubscribe(Runnable listener) {
    listeners.remove(listener);
  }

  /** Whether the writer still runs, and has shown a sign of life within the given time. */
  public boolean isTended(Duration within) {
    return !abandoned && System.nanoTime() - workingAt < within.toNanos();
  }

  /** The writer's sign of life. */
  public void working() {
    workingAt = System.nanoTime();
  }

  /** The writer has stopped for good. */
  public void abandon() {
    abandoned = true;
  }

  /** The apiserver has shown that the content is current. */
  public void confirm() {
    confirmedAt = System.nanoTime();
    trouble = null;
  }

  /** Records why the cache cannot be kept current. Any snapshot goes on being served, as stale. */
  public void fail(State withoutSnapshot, String reason) {
    trouble = new Trouble(withoutSnapshot, reason);
    resource.failed(reason);
    View current = view;
    settle(current == null ? 0 : current.snapshot().weight);
  }

  /** Drops the snapshot, because the apiserver no longer serves the resource. */
  public void vanish(String reason) {
    trouble = new Trouble(State.ABSENT, reason);
    countAllAsReplaced();
    publish(null);
    fail(State.ABSENT, reason);
  }

  public void put(StoredObject object, long version) throws OverBudgetException {
    View current = requireNonNull(view);
    StoredObject previous = current.snapshot().get(object.namespace(), object.name());
    claim(current.snapshot().weight + object.weight() - (previous == null ? 0 : previous.weight()));
    write(current, version, previous, object);
  }

  public void delete(ObjectKey key, long version) {
    View current = requireNonNull(view);
    StoredObject previous = current.snapshot().get(key.namespace(), key.name());
    if (previous == null) {
      advance(version);
    } else {
      write(current, version, previous, null);
    }
  }

  private void write(
      View current, long version, @Nullable StoredObject previous, @Nullable StoredObject next) {
    Snapshot snapshot = new Snapshot(current.snapshot(), previous, next);
    boolean versionOnly =
        previous != null
            && next != null
            && Metadata.equalApartFromVersion(previous.json(), next.json());
    ChangeLog log = current.log();
    log.append(new Change(log.end(), version, version, previous, next, versionOnly));
    churn += COPIED_BYTES + (previous == null ? 0 : previous.json().length);
    settle(snapshot.weight);
    publish(new View(this, current.type(), snapshot, version, log, log.end(), churn));
  }

  /** Moves to a later version at which nothing here has changed. */
  public void advance(long version) {
    View now = requireNonNull(view);
    if (version > now.version()) {
      publish(
          new View(this, now.type(), now.snapshot(), version, now.log(), now.position(), churn));
    }
  }

  /** Begins to gather a whole new content aside. */
  public Relist relist() {
    return new Relist(this);
  }

  void swap(ResourceType type, Snapshot snapshot, long version) {
    View before = view;
    ChangeLog log;
    if (before != null
        && before.type().isServedAs(type)
        && before.version() <= version
        && showsTheSame(before.snapshot(), snapshot)) {
      log = before.log();
      if (before.version() < version) {
        log.append(new Change(log.end(), version, before.version(), null, null, false));
      }
    } else {
      int stores = resource.stores().size();
      long bytes = Math.min(LOG_BYTES, resource.spec().maxBytes() / 4) / stores;
      log = new ChangeLog(version, Math.max(1024, LOG_ENTRIES / stores), bytes);
    }
    countAllAsReplaced();
    settle(snapshot.weight);
    confirm();
    publish(new View(this, type, snapshot, version, log, log.end(), churn));
    resource.listed();
  }

  /** Whether a watcher that has seen one snapshot has missed nothing of the other. */
  private boolean showsTheSame(Snapshot before, Snapshot after) {
    if (before.size() != after.size()) {
      return false;
    }
    Iterator<StoredObject> others = after.byKey.iterator();
    for (StoredObject object : before.byKey) {
      byte[] other = others.next().json();
      if (!Arrays.equals(object.json(), other)
          && !(resource.spec().skipUnchanged()
              && Metadata.equalApartFromVersion(object.json(), other))) {
        return false;
      }
    }
    return true;
  }

  /** Raises this store's share of the resource's {@code max-bytes} to at least the given size. */
  void claim(long bytes) throws OverBudgetException {
    if (bytes > claimedBytes) {
      if (resource.claimedBytes.get() + bytes - claimedBytes > resource.spec().maxBytes()) {
        throw new OverBudgetException(resource.spec());
      }
      settle(bytes);
    }
  }

  private void settle(long bytes) {
    resource.claimedBytes.addAndGet(bytes - claimedBytes);
    claimedBytes = bytes;
  }

  private void countAllAsReplaced() {
    View now = view;
    churn += COPIED_BYTES + (now == null ? 0 : now.snapshot().bytes());
  }

  private void publish(@Nullable View next) {
    view = next;
    listeners.forEach(Runnable::run);
  }

  @Override
  public String toString() {
    return resource.spec().name() + (namespace == null ? "" : " in " + namespace);
  }
}
