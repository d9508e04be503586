package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The namespaces that have the labels of one {@code namespace-selector}. They come from a cache of
 * their own, which no client can read, and all resources with that selector share it.
 */
final class SelectedNamespaces {
  private static final Logger LOG = Logger.getLogger(SelectedNamespaces.class);

  /** The namespaces that had the labels for a stretch of time. */
  static final class Choice {
    final Set<String> names;
    private volatile Supplier<Duration> staleness;

    private Choice(Set<String> names, Supplier<Duration> staleness) {
      this.names = names;
      this.staleness = staleness;
    }

    /** How long ago it was last known to be right. */
    Duration staleness() {
      return staleness.get();
    }
  }

  private final Store store;
  private final Map<Store, Runnable> followers = new ConcurrentHashMap<>();
  private volatile @Nullable Choice choice;
  private @Nullable Snapshot chosenFrom;

  /** It is empty until a reflector fills its {@link #resource}. */
  SelectedNamespaces(ResourceSpec selecting, ObjectPool pool, Ticker clock) {
    this.store = new CachedResource(selecting.ofNamespaces(), pool, clock).stores().get(0);
    store.subscribe(this::choose);
  }

  CachedResource resource() {
    return store.resource();
  }

  /** The latest choice, or null if the namespaces have never been listed. */
  @Nullable Choice choice() {
    return choice;
  }

  Duration inheritedStaleness() {
    return store.sync().inherited();
  }

  SyncStatus status() {
    return store.status();
  }

  /** Has the listener run after each new choice. It must be quick. */
  void subscribe(Store follower, Runnable listener) {
    followers.put(follower, listener);
  }

  void unsubscribe(Store follower) {
    followers.remove(follower);
  }

  boolean hasFollowers() {
    return !followers.isEmpty();
  }

  private void choose() {
    View view = store.view();
    Snapshot earlier = chosenFrom;
    Snapshot snapshot = view == null ? null : view.snapshot();
    chosenFrom = snapshot;
    if (Objects.equals(snapshot, earlier)) {
      return;
    }
    Set<String> names = snapshot == null ? null : names(snapshot);
    Choice before = choice;
    if (before != null && earlier != null) {
      if (before.names.equals(names)) {
        return;
      }
      before.staleness = store.sync().stalenessOfPresentContent();
    }
    if (names != null) {
      if (names.isEmpty()) {
        LOG.warnf("no namespace has the labels %s", resource().spec().labelSelector());
      }
      choice = new Choice(names, store.sync()::staleness);
      followers.values().forEach(Runnable::run);
    }
  }

  private static Set<String> names(Snapshot snapshot) {
    List<String> names = new ArrayList<>(snapshot.size());
    snapshot.objects().forEach(namespace -> names.add(namespace.name()));
    return Set.copyOf(names);
  }
}
