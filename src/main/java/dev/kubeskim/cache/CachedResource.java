package dev.kubeskim.cache;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One configured resource: its settings, its stores, and what has happened to it. */
public final class CachedResource {
  /** Something that went wrong, which may have passed. */
  public record Failure(Instant time, String reason) {}

  /** Running totals and head counts, for metrics and the status page. */
  public record Counters(
      LongAdder receivedBytes,
      LongAdder events,
      LongAdder relists,
      LongAdder errors,
      LongAdder watchers,
      LongAdder heldRequests) {}

  final AtomicLong claimedBytes = new AtomicLong();

  private final ResourceSpec spec;
  private final Transform transform;
  private final List<Store> stores;
  private final Counters counters =
      new Counters(
          new LongAdder(),
          new LongAdder(),
          new LongAdder(),
          new LongAdder(),
          new LongAdder(),
          new LongAdder());
  private final AtomicBoolean hasSynced = new AtomicBoolean();
  private volatile @Nullable ResourceType type;
  private volatile @Nullable Failure lastFailure;

  CachedResource(ResourceSpec spec) {
    this.spec = spec;
    this.transform = new Transform(spec);
    this.stores =
        spec.namespaces().isEmpty()
            ? List.of(new Store(this, null))
            : spec.namespaces().stream().map(namespace -> new Store(this, namespace)).toList();
  }

  public ResourceSpec spec() {
    return spec;
  }

  public Transform transform() {
    return transform;
  }

  /** One store for each configured namespace, or one for all. */
  public List<Store> stores() {
    return stores;
  }

  public Counters counters() {
    return counters;
  }

  /** What discovery last found, or null if it never found the resource. */
  public @Nullable ResourceType type() {
    return type;
  }

  void discovered(ResourceType found) {
    type = found;
  }

  public SyncStatus status() {
    return SyncStatus.of(stores);
  }

  /** Whether every store has had a snapshot at one time. */
  public boolean hasSynced() {
    return hasSynced.get();
  }

  public @Nullable Failure lastFailure() {
    return lastFailure;
  }

  /** The stores' present snapshots. */
  public List<Snapshot> snapshots() {
    return stores.stream().map(Store::view).filter(Objects::nonNull).map(View::snapshot).toList();
  }

  public long sum(ToLongFunction<Snapshot> measure) {
    return snapshots().stream().mapToLong(measure).sum();
  }

  /** The configured paths that no object has had. Nothing can be said until there are objects. */
  public List<Transform.SettingPath> unmatchedPaths() {
    return hasSynced() && sum(Snapshot::size) > 0 ? transform.unseen() : List.of();
  }

  void listed() {
    counters.relists().increment();
    if (snapshots().size() == stores.size()) {
      hasSynced.set(true);
    }
  }

  void failed(String reason) {
    counters.errors().increment();
    lastFailure = new Failure(Instant.now(), reason);
  }
}
