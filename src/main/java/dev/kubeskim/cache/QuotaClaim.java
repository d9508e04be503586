package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.Shortage.Cause;
import dev.kubeskim.memory.ClientMemory.Use;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One store's part of its {@link ResourceAccount}: what it holds, or else what it was refused and
 * when it may list again. The pool's monitor guards it, and is never held while a store is written.
 */
final class QuotaClaim {
  /** A store that keeps being refused reads no more than this from the apiserver. */
  private static final long LISTED_BYTES_A_SECOND = 256 << 10;

  /** Nor do a resource's stores together begin lists more often than this. */
  private static final Duration BETWEEN_LISTS = Duration.ofMillis(250);

  private record Refusal(Cause cause, Need need) {}

  private final Store store;
  private final ResourceAccount account;
  private final ObjectPool pool;
  private final Pace lists;
  private long weight;
  private long heapBytes;
  private volatile @Nullable Refusal refusal;

  QuotaClaim(Store store, ResourceAccount account, Ticker clock) {
    this.store = store;
    this.account = account;
    this.pool = account.pool;
    this.lists = new Pace(clock);
  }

  ObjectPool pool() {
    return pool;
  }

  long heapBytes() {
    return heapBytes;
  }

  /** Whether so much content is out of the question, whatever other resources hold. */
  boolean rulesOut(long nextWeight, long nextHeap) {
    synchronized (pool) {
      return account.isStopped()
          || account.isOverMaxBytes(nextWeight - weight)
          || account.heapBytes() - heapBytes + nextHeap > pool.forObjects();
    }
  }

  /**
   * Claims what the store's next snapshot takes, for which larger resources may have to stop. One
   * that is no larger than the present one is never refused.
   *
   * @throws OverBudgetException after which the store may be empty
   */
  void setTo(Snapshot next) {
    List<QuotaClaim> stopping = new ArrayList<>();
    long nextHeap = next.heapBytes();
    boolean fits;
    synchronized (pool) {
      fits =
          (next.weight <= weight && nextHeap <= heapBytes)
              || (judge(next.weight, nextHeap, stopping) == Cause.BUSY
                  && pool.hasRoom(Use.LONG, nextHeap - heapBytes));
      if (fits) {
        hold(next.weight, nextHeap);
      }
    }
    stop(stopping);
    if (!fits) {
      throw refuse(Need.of(next));
    }
  }

  /** Gives everything back. */
  void release() {
    synchronized (pool) {
      hold(0, 0);
    }
  }

  /** The store has the apiserver's latest content again, or has no more use for it. */
  void forgetRefusal() {
    if (refusal != null) {
      synchronized (pool) {
        refusal = null;
        lists.endPause();
        account.report();
      }
    }
  }

  private void hold(long nextWeight, long nextHeap) {
    account.add(nextWeight - weight, nextHeap - heapBytes);
    weight = nextWeight;
    heapBytes = nextHeap;
  }

  /** Stops whichever resource must. It gives {@code BUSY} if this much may be held for good. */
  private Cause judge(long nextWeight, long nextHeap, List<QuotaClaim> stopping) {
    if (!account.isStopped()) {
      if (account.isOverMaxBytes(nextWeight - weight)) {
        return Cause.MAX_BYTES;
      }
      pool.toStop(account, nextHeap - heapBytes).forEach(each -> stopping.addAll(each.stop()));
    }
    return account.isStopped() ? Cause.POOL : Cause.BUSY;
  }

  /** Has other stores emptied, each by its own writer. */
  private void stop(List<QuotaClaim> stopping) {
    stopping.remove(this);
    for (QuotaClaim other : stopping) {
      Writer writer = other.store.writer();
      if (writer == null) {
        other.giveWay();
      } else {
        writer.restart(other::giveWay);
      }
    }
  }

  private void giveWay() {
    View view = store.view();
    if (view != null && account.isStopped()) {
      store.resource().failed(refuse(Need.of(view.snapshot())).reason());
    }
  }

  /** Records content that could not be held. The store is emptied if its resource has to stop. */
  OverBudgetException refuse(Need need) {
    List<QuotaClaim> stopping = new ArrayList<>();
    Cause cause;
    String reason;
    synchronized (pool) {
      cause = judge(need.weight(), need.heapBytes(), stopping);
      // What was in the way is likely to be gone by the next list.
      if (cause != Cause.BUSY || cause() == Cause.BUSY) {
        pauseAfter(need.receivedBytes());
      } else {
        lists.endPause();
      }
      refusal = new Refusal(cause, need);
      account.report();
      reason = requireNonNull(account.shortage()).message();
    }
    stop(stopping);
    if (cause == Cause.POOL) {
      store.empty(SyncState.FAILED, reason);
    }
    return new OverBudgetException(reason);
  }

  /** Puts off the next list, after one that read so much in vain. */
  void pauseAfter(long receivedBytes) {
    Duration pause =
        BETWEEN_LISTS
            .multipliedBy(3L + store.resource().stores().size())
            .plusSeconds(receivedBytes / LISTED_BYTES_A_SECOND);
    synchronized (pool) {
      lists.pause(pause);
    }
  }

  /** Whether it is too early to list again. */
  boolean waits() {
    synchronized (pool) {
      account.restartIfRoom();
      return lists.isPausing();
    }
  }

  /** The resource's stop is over. */
  void restart() {
    lists.endPause();
    if (refusal != null) {
      refusal = null;
      store.sync().fail(SyncState.SYNCING, "there is room for it again, and it is being listed");
    }
  }

  /** Why its latest content was refused, or null. */
  @Nullable Cause cause() {
    Refusal last = refusal;
    return last == null ? null : last.cause();
  }

  /** What it was refused, or else what it holds, without the fields. */
  Need need() {
    Refusal last = refusal;
    if (last != null) {
      return last.need();
    }
    View view = store.view();
    return view == null ? Need.UNKNOWN : Need.of(view.snapshot(), FieldWeights.NONE);
  }

  /** The store's own status, unless a shortage explains it. That covers all the stores. */
  SyncStatus explain(SyncStatus own, boolean hasSnapshot) {
    Shortage shortage = account.shortage();
    boolean isAffected = refusal != null || (account.isStopped() && !hasSnapshot);
    if (shortage == null || !isAffected || own.state() == SyncState.ABSENT) {
      return own;
    }
    SyncState without = shortage.cause() == Cause.BUSY ? SyncState.SYNCING : SyncState.FAILED;
    return new SyncStatus(
        hasSnapshot ? SyncState.STALE : without, shortage.message(), own.staleness());
  }
}
