package dev.kubeskim.cache;

import com.github.benmanes.caffeine.cache.Ticker;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps apart the clients of a store and those of the stores that it has replaced, in this process
 * or in other replicas. A client at a version that those reached may hold objects of their shape,
 * so it must list again.
 */
public final class Fence {
  private final Ticker clock;
  private final AtomicLong published = new AtomicLong();

  /** Not their values, since a replaced store may publish once more before it stops. */
  private volatile List<AtomicLong> predecessors = List.of();

  /** The highest of the fences that the predecessors had themselves. */
  private volatile long inherited;

  private volatile Cordon cordon = Cordon.NONE;

  Fence(Ticker clock) {
    this.clock = clock;
  }

  /** Whether a client may have this version from a store of this process that was replaced. */
  public boolean holdsBack(long version) {
    return version <= height();
  }

  public void cordon(Cordon agreed) {
    cordon = agreed;
  }

  /** Whom a client's next request may reach. */
  public Cordon.Company company() {
    return cordon.company();
  }

  /** Whether a client may have this version from a replica of another shape, which has gone. */
  public boolean doubts(long version) {
    return version <= cordon.doubted();
  }

  /**
   * Whether such a client must list again now. It never must while a list would not help.
   *
   * @param lot from 0 to 1: its place among the watchers that end one after another
   */
  public boolean refuses(long version, double lot) {
    Cordon now = cordon;
    return version <= now.refused()
        && published.get() > now.refused()
        && clock.read() - now.since() >= lot * now.spread().toNanos();
  }

  private long height() {
    long height = inherited;
    for (AtomicLong reached : predecessors) {
      height = Math.max(height, reached.get());
    }
    return height;
  }

  /** The store is about to publish this version. */
  void publishing(long version) {
    published.set(version);
  }

  /** The store is about to replace its own content in a way that no event can tell. */
  void raise() {
    inherited = Math.max(inherited, published.get());
  }

  void follow(List<Fence> replaced) {
    inherited = replaced.stream().mapToLong(Fence::height).max().orElse(0);
    predecessors = replaced.stream().map(fence -> fence.published).toList();
  }

  /**
   * For a store that replaces none after all. Also after a restore of etcd: the same versions come
   * again, and the change log refuses the old.
   */
  void clear() {
    follow(List.of());
  }
}
