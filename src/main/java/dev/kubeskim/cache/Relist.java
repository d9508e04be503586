package dev.kubeskim.cache;

import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A store's next content, gathered where no reader sees it and then swapped in whole. Once there is
 * no memory for it, the objects are let go, and the rest of the list is only measured. So the list
 * that is refused also tells how much is needed.
 */
public final class Relist {
  /** Measuring is not worth reading more than so many times what the pool could hold. */
  private static final int MOST_POOLS_MEASURED = 16;

  private final Store store;
  private final Coverage coverage;
  private final ObjectPool pool;
  private Draft draft;
  private @Nullable Tally tally;
  private int size;
  private long fingerprint;
  private long claimed;
  private boolean wasRefused;

  /** Whether it was short of memory while it was the largest list. */
  private boolean wasCramped;

  public Relist(Store store) {
    this(store, Coverage.ALL);
  }

  public Relist(Store store, Coverage coverage) {
    this.store = store;
    this.coverage = coverage;
    this.pool = store.quota.pool();
    this.draft = newDraft();
  }

  private Draft newDraft() {
    return new Draft(store.resource().spec().indexes());
  }

  /** Adds an object. It throws {@link OverBudgetException} only if the list is far too large. */
  public void add(StoredObject object) {
    size++;
    fingerprint += object.fingerprint();
    if (tally == null) {
      gather(object);
      return;
    }
    tally.add(object);
    if (tally.heldBytes() > MOST_POOLS_MEASURED * pool.size()) {
      throw refuse(tally.need(false));
    }
  }

  private void gather(StoredObject object) {
    View view = store.view();
    Snapshot earlier = view == null ? null : view.snapshot();
    StoredObject held = earlier == null ? null : earlier.get(object.namespace(), object.name());
    // Sharing unchanged objects keeps a routine relist from doubling the memory.
    boolean unchanged = held != null && Arrays.equals(held.json(), object.json());
    draft.add(held != null && unchanged ? held : object, unchanged, earlier);
    if (store.quota.rulesOut(draft.weight(), draft.heapBytes())) {
      onlyMeasure();
    } else if (pool.gather(draft.ownBytes() - claimed)) {
      claimed = draft.ownBytes();
    } else {
      wasCramped = 2 * claimed >= pool.gathered();
      onlyMeasure();
    }
  }

  private void onlyMeasure() {
    tally = new Tally(store.resource().spec());
    draft.objects().forEach(tally::add);
    letGo();
  }

  private OverBudgetException refuse(Need need) {
    wasRefused = true;
    return store.quota.refuse(need);
  }

  /** What {@link Snapshot#fingerprint} will be. */
  public long fingerprint() {
    return fingerprint;
  }

  public int size() {
    return size;
  }

  /** Lets go of the objects gathered so far, and gives their memory back. */
  public void abort() {
    if (tally != null && !wasRefused) {
      // It broke off while it was being measured, as a very long list may do every time.
      wasRefused = true;
      store.quota.pauseAfter(tally.receivedBytes());
    }
    letGo();
  }

  private void letGo() {
    draft = newDraft();
    pool.giveBack(claimed);
    claimed = 0;
  }

  /**
   * Swaps the objects in, or throws {@link IllegalArgumentException} if two have one key.
   *
   * @param restored whether etcd was restored, so that the store's versions are of a lost history
   * @param upstream the shape of the kube-skim that the objects came from, or null if from none
   * @throws OverBudgetException after which the store may be empty
   */
  public void commit(
      ResourceType type, long version, boolean restored, @Nullable UpstreamShape upstream) {
    if (tally == null) {
      store.swap(type, toSnapshot(), coverage, version, restored, upstream);
      return;
    }
    OverBudgetException refusal = refuse(tally.need(true));
    if (wasCramped && store.quota.cause() == Shortage.Cause.BUSY && store.view() != null) {
      // Two copies do not fit. A short gap in service is better than staying stale for good.
      store.empty(SyncState.SYNCING, refusal.reason());
    }
    throw refusal;
  }

  /**
   * Ends a list of namespaces that join, and adds its objects to the store's, as {@link
   * Store#cover} does. It gives false too if there was no memory for them.
   */
  public boolean join(Coverage next) {
    if (tally != null) {
      // The list of all namespaces that follows will say what is needed, and set the pace.
      wasRefused = true;
      return false;
    }
    return store.cover(next, toSnapshot().objects());
  }

  /** As {@link #join}, for the objects that an upstream's difference has written. */
  public boolean amend(Iterable<ObjectKey> removed, long version) {
    wasRefused = tally != null;
    return !wasRefused && store.amend(removed, toSnapshot().objects(), version);
  }

  /**
   * Ends the list, and gives its objects with their indexes, for the store to claim at once.
   *
   * @throws IllegalArgumentException if two have one key
   * @throws OverBudgetException with no effect on the store
   */
  public Snapshot toSnapshot() {
    if (tally != null) {
      wasRefused = true;
      throw new OverBudgetException("its objects are over max-bytes, or too large for the pool");
    }
    Snapshot snapshot = draft.toSnapshot();
    letGo();
    return snapshot;
  }
}
