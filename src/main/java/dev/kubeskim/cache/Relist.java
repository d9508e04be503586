package dev.kubeskim.cache;

import dev.kubeskim.meta.ResourceType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A store's next content, gathered where no reader sees it and then swapped in whole. */
public final class Relist {
  private final Store store;
  private final Coverage coverage;
  private final List<StoredObject> objects = new ArrayList<>();
  private long bytes;

  public Relist(Store store) {
    this(store, Coverage.ALL);
  }

  public Relist(Store store, Coverage coverage) {
    this.store = store;
    this.coverage = coverage;
  }

  /** Adds an object, or throws {@link OverBudgetException}. */
  public void add(StoredObject object) {
    bytes += object.weight();
    store.quota.raiseTo(bytes);
    View view = store.view();
    StoredObject held =
        view == null ? null : view.snapshot().get(object.namespace(), object.name());
    // Sharing unchanged objects keeps a routine relist from doubling the memory.
    objects.add(held != null && Arrays.equals(held.json(), object.json()) ? held : object);
  }

  /** The namespaces whose objects it is to be given. */
  public Coverage coverage() {
    return coverage;
  }

  public int size() {
    return objects.size();
  }

  /** Gives back the part of {@code max-bytes} that was claimed for the objects gathered so far. */
  public void abort() {
    View view = store.view();
    store.quota.setTo(view == null ? 0 : view.snapshot().weight);
  }

  /**
   * Swaps the objects in, or throws {@link IllegalArgumentException} if two have one key.
   *
   * @param restored whether etcd was restored, so that the store's versions are of a lost history
   */
  public void commit(ResourceType type, long version, boolean restored) {
    store.swap(type, toSnapshot(), coverage, version, restored);
  }

  /** The objects with their indexes, or {@link IllegalArgumentException} if two have one key. */
  public Snapshot toSnapshot() {
    objects.sort(StoredObject.KEY_ORDER);
    for (int i = 1; i < objects.size(); i++) {
      if (StoredObject.KEY_ORDER.compare(objects.get(i - 1), objects.get(i)) == 0) {
        throw new IllegalArgumentException("the list has one object twice");
      }
    }
    return new Snapshot(objects, store.resource().spec().indexes());
  }
}
