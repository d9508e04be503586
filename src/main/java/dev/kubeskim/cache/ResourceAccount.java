package dev.kubeskim.cache;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.Shortage.Cause;
import dev.kubeskim.memory.MemoryBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one resource has of the {@link ObjectPool}, and whether it has had to stop. A stopped
 * resource holds no objects again until its last measurement fits into what is free. So it cannot
 * make another stop in turn. The pool's monitor guards it.
 */
final class ResourceAccount {
  private static final Duration SHORTEST_STOP = Duration.ofSeconds(2);

  final ObjectPool pool;

  private final ResourceSpec spec;
  private final List<QuotaClaim> claims = new ArrayList<>();
  private final Pace restarts;
  private long weight;
  private long heapBytes;
  private volatile Object place = new Object();
  private volatile boolean stopped;
  private volatile @Nullable Shortage shortage;

  ResourceAccount(ResourceSpec spec, ObjectPool pool, Ticker clock) {
    this.spec = spec;
    this.pool = pool;
    this.restarts = new Pace(clock);
  }

  String name() {
    return spec.name();
  }

  /** What its stores take when they are empty. */
  long overhead() {
    return spec.storeCount() * MemoryBudget.STORE;
  }

  /** Takes room for its stores. If there is none, that is its {@link #shortage} for good. */
  boolean open() {
    synchronized (pool) {
      boolean admitted = pool.admit(this);
      if (!admitted) {
        announce(Cause.STORES, Need.UNKNOWN);
      }
      return admitted;
    }
  }

  QuotaClaim claimFor(Store store, Ticker clock) {
    QuotaClaim claim = new QuotaClaim(store, this, clock);
    claims.add(claim);
    return claim;
  }

  /** Equal for a resource and the one that is to replace it, of which only one will stay. */
  Object place() {
    return place;
  }

  void follow(ResourceAccount predecessor) {
    place = predecessor.place;
  }

  void followNobody() {
    place = new Object();
  }

  long heapBytes() {
    return heapBytes;
  }

  /** The part of the pool that its {@code max-bytes} stands for, or zero. */
  long promise() {
    Long maxBytes = spec.maxBytes();
    return maxBytes == null ? 0 : MemoryBudget.heapOfJson(maxBytes);
  }

  boolean isOverMaxBytes(long moreWeight) {
    Long maxBytes = spec.maxBytes();
    return maxBytes != null && weight + moreWeight > maxBytes;
  }

  void add(long moreWeight, long moreHeap) {
    weight += moreWeight;
    heapBytes += moreHeap;
    pool.changed(this, moreHeap);
  }

  boolean isStopped() {
    return stopped;
  }

  /** Marks it as stopped, and returns the claims that have yet to give their memory back. */
  List<QuotaClaim> stop() {
    stopped = true;
    restarts.pause(SHORTEST_STOP);
    return claims.stream().filter(claim -> claim.heapBytes() > 0).toList();
  }

  /** Ends a stop, if there is room with a twentieth to spare. */
  void restartIfRoom() {
    Shortage known = shortage;
    if (stopped
        && known != null
        && !restarts.isPausing()
        && known.need().heapBytes() / 20 * 21 <= pool.size() - pool.usedByOthersThan(this)) {
      claims.forEach(QuotaClaim::restart);
      stopped = false;
      report();
    }
  }

  @Nullable Shortage shortage() {
    return shortage;
  }

  /** Works the shortage out anew, and logs it when it begins and once it is fully measured. */
  void report() {
    Cause cause = stopped ? Cause.POOL : null;
    List<Need> needs = new ArrayList<>();
    for (QuotaClaim claim : claims) {
      Cause own = claim.cause();
      cause = cause == null || (own != null && own.compareTo(cause) > 0) ? own : cause;
      needs.add(claim.need());
    }
    if (cause == null) {
      shortage = null;
    } else {
      announce(cause, Need.sum(needs));
    }
  }

  private void announce(Cause cause, Need ofObjects) {
    Need need = ofObjects.plusHeap(overhead());
    Shortage before = shortage;
    Shortage now = Shortage.of(cause, need, spec, pool.size(), pool.usedByOthersThan(this));
    shortage = now;
    if (before == null
        || before.cause() != cause
        || (need.complete() && !before.need().complete())) {
      pool.warn(spec.name() + ": " + now.message());
    }
  }
}
