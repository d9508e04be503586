package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.meta.ResourceType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One configured resource: its settings, its stores, and what has happened to it. */
public final class CachedResource {
  /** Something that went wrong, which may have passed. */
  public record Failure(Instant time, String reason) {}

  /** Running totals and head counts, for metrics and the status page. */
  public static final class Counters {
    public final LongAdder receivedBytes = new LongAdder();
    public final LongAdder events = new LongAdder();
    public final LongAdder relists = new LongAdder();
    public final LongAdder errors = new LongAdder();
    public final LongAdder snapshotWrites = new LongAdder();
    public final LongAdder snapshotErrors = new LongAdder();
    public final LongAdder watchers = new LongAdder();
    public final LongAdder heldRequests = new LongAdder();
    public final RequestCounts requests = new RequestCounts();
  }

  final ResourceAccount account;

  private final ResourceSpec spec;
  private final ObjectPool pool;
  private final Transform transform;
  private final List<Store> stores;
  private final Attendance all;
  private final boolean admitted;
  private final CacheShape ownShape;
  private final Counters counters = new Counters();
  private final Set<Store> loaded = ConcurrentHashMap.newKeySet();
  private volatile CacheShape shape;
  private volatile Extent extent;
  private volatile boolean wasFilled;
  private volatile boolean excused;
  private volatile boolean retired;
  private volatile @Nullable ResourceType type;
  private volatile @Nullable Failure lastFailure;

  /** A resource with a pool of its own, which has room for anything. */
  public CachedResource(ResourceSpec spec, Ticker clock) {
    this(spec, new ObjectPool(new MemoryBudget(1L << 40, 0)), clock);
  }

  /** It counts against the pool until {@link #retire}. */
  public CachedResource(ResourceSpec spec, ObjectPool pool, Ticker clock) {
    this.spec = spec;
    this.pool = pool;
    this.account = new ResourceAccount(spec, pool, clock);
    this.admitted = account.open();
    List<String> namespaces = admitted ? spec.namespaces() : List.of();
    this.ownShape = CacheShape.of(spec, namespaces);
    this.shape = ownShape;
    this.extent = new Extent(ownShape);
    this.transform = new Transform(spec);
    this.stores =
        namespaces.isEmpty()
            ? List.of(new Store(this, null, clock))
            : namespaces.stream().map(each -> new Store(this, each, clock)).toList();
    this.all = Attendance.ofAll(stores);
    if (!admitted) {
      String reason = requireNonNull(account.shortage()).message();
      stores.get(0).sync().fail(SyncState.FAILED, reason);
      lastFailure = new Failure(Instant.now(), reason);
    }
  }

  public ResourceSpec spec() {
    return spec;
  }

  /**
   * The limit on its held bytes. With no {@code max-bytes}, that is what it would hold if it grew
   * into all that is free of the pool.
   */
  public long maxBytes() {
    Long own = spec.maxBytes();
    if (own != null) {
      return own;
    }
    long free = Math.max(0, pool.size() - pool.used());
    long held = sum(Snapshot::bytes);
    long heap = sum(Snapshot::heapBytes);
    return heap == 0 ? MemoryBudget.jsonInHeap(free) : held + (long) ((double) free * held / heap);
  }

  /** Why it is refused memory and what it needs, or null if it has what it needs. */
  public @Nullable Shortage shortage() {
    return account.shortage();
  }

  /** The fields that weigh most. For a store that was refused memory, in what it was refused. */
  public FieldWeights fieldWeights() {
    List<FieldWeights> parts = new ArrayList<>();
    List<Snapshot> held = new ArrayList<>();
    for (Store store : stores) {
      View view = store.view();
      if (store.wasRefusedMemory()) {
        parts.add(store.quota.need().fields());
      } else if (view != null) {
        held.add(view.snapshot());
      }
    }
    parts.add(FieldWeights.of(held));
    return FieldWeights.sum(parts);
  }

  /** Any upstream's shape is a part of it only once a store has had content. */
  public CacheShape shape() {
    return shape;
  }

  /** An equal shape, of which hundreds of stores can share one copy. */
  public UpstreamShape shared(UpstreamShape told) {
    return shape.upstreams().stream().filter(told::equals).findAny().orElse(told);
  }

  /** A store's upstream has another shape. */
  synchronized void reshape() {
    Set<UpstreamShape> upstreams = new LinkedHashSet<>();
    for (Store store : stores) {
      View view = store.view();
      Stream.ofNullable(view == null ? null : view.upstream()).forEach(upstreams::add);
      Stream.ofNullable(store.upstream()).forEach(upstreams::add);
    }
    shape = ownShape.behind(List.copyOf(upstreams));
    extent = new Extent(shape);
  }

  public Extent extent() {
    return extent;
  }

  public Transform transform() {
    return transform;
  }

  /** One store for each configured namespace, or one for all. */
  public List<Store> stores() {
    return stores;
  }

  /** The store that has this namespace, or all namespaces, if there is one. */
  public @Nullable Store storeOf(@Nullable String namespace) {
    if (stores.get(0).namespace() == null) {
      return stores.get(0);
    }
    int index = namespace == null ? -1 : spec.namespaces().indexOf(namespace);
    return index < 0 ? null : stores.get(index);
  }

  /**
   * Those that are to have a reflector. If the pool had no room for the stores, there are none, and
   * {@link #stores} has only one that says so.
   */
  public List<Store> storesToFill() {
    return admitted ? stores : List.of();
  }

  /** Its stores that may have objects in common with a store of another cache. */
  public List<Store> storesOverlapping(Store other) {
    String namespace = other.namespace();
    return stores.stream()
        .filter(
            own ->
                namespace == null || own.namespace() == null || namespace.equals(own.namespace()))
        .toList();
  }

  /** This is to be served in the other's place. */
  public void follow(CachedResource predecessor) {
    account.follow(predecessor.account);
    for (Store store : stores) {
      store
          .fence()
          .follow(predecessor.storesOverlapping(store).stream().map(Store::fence).toList());
    }
  }

  /** It replaces none after all, and so has neither clients nor memory in common with another. */
  public void followNobody() {
    account.followNobody();
    stores.forEach(store -> store.fence().clear());
  }

  /** Whether it has left the catalog, which it never enters again. */
  public boolean isRetired() {
    return retired;
  }

  public void retire() {
    retired = true;
    pool.dismiss(account);
  }

  /** Whether readiness depends on it. */
  public boolean isAwaited() {
    return !excused && !spec.optional();
  }

  /** Readiness no longer depends on it. */
  public void excuse() {
    excused = true;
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

  /** The stores, parted by whether cluster-wide lists and readiness go on without them. */
  public Attendance attendance() {
    Attendance attendance = spec.optionalNamespaces() ? Attendance.ofOptional(stores) : all;
    // A resource stops as a whole. Only its empty stores keep their views, and they are no answer.
    return account.isStopped() ? all : attendance;
  }

  public SyncStatus status() {
    return attendance().status();
  }

  /**
   * Whether every store has had content at one time. Content from disk counts once it has caught
   * up, or once the apiserver has proved out of reach, so that there is nothing better to wait for.
   *
   * @param servesInOutage false if no caller can be admitted without the apiserver
   */
  public boolean isReady(boolean servesInOutage) {
    filled();
    List<Store> leftOut = attendance().leftOut();
    return wasFilled
        && loaded.stream()
            .allMatch(store -> leftOut.contains(store) || isSettled(store, servesInOutage));
  }

  /** Whether it serves content from disk, because the apiserver has been out of reach all along. */
  public boolean bridgesOutage() {
    return isReady(true) && !isReady(false);
  }

  private static boolean isSettled(Store store, boolean servesInOutage) {
    return store.sync().hasBeen(Contact.CAUGHT_UP)
        || (servesInOutage && store.sync().hasBeen(Contact.OUT_OF_REACH) && store.view() != null);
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
    return wasFilled && sum(Snapshot::size) > 0 ? transform.unseen() : List.of();
  }

  void listed() {
    counters.relists.increment();
    filled();
  }

  void loading(Store store) {
    loaded.add(store);
  }

  void filled() {
    if (!wasFilled && attendance().present().stream().allMatch(store -> store.view() != null)) {
      wasFilled = true;
    }
  }

  public void failed(String reason) {
    counters.errors.increment();
    lastFailure = new Failure(Instant.now(), reason);
  }
}
