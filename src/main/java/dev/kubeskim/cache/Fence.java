package dev.kubeskim.cache;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps apart the clients of a store and those of the stores that it has replaced. A client at a
 * version that those reached may hold objects of their shape, so it must get no event from here.
 */
public final class Fence {
  private final AtomicLong published = new AtomicLong();

  /** Not their values, since a replaced store may publish once more before it stops. */
  private volatile List<AtomicLong> predecessors = List.of();

  /** The highest of the fences that the predecessors had themselves. */
  private volatile long inherited;

  /** Whether a client may have this version from a store that was replaced. */
  public boolean holdsBack(long version) {
    return version <= height();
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
