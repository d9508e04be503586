package dev.kubeskim.memory;

import dev.kubeskim.memory.ClientMemory.Use;
import dev.kubeskim.meta.StatusException;
import jakarta.inject.Singleton;
import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the memory held for unsent responses, against {@code skim.limits.buffered-bytes}. What is
 * on the heap counts in the {@link ClientMemory} as well.
 */
@Singleton
public final class BufferLimit {
  /** The size of one write of a watch stream or a long list. */
  public static final int CHUNK_BYTES = 32 << 10;

  private final long limit;
  private final ClientMemory heap;
  private final AtomicLong used = new AtomicLong();

  /** How many responses hold each of the things that they share. */
  private final IdentityHashMap<Object, Integer> holders = new IdentityHashMap<>();

  public BufferLimit(MemoryBudget budget, ClientMemory heap) {
    this.limit = budget.buffers();
    this.heap = heap;
  }

  public long used() {
    return used.get();
  }

  /** Whether clients that are not reading should now make way. This comes before any refusal. */
  public boolean isShort() {
    return used.get() > limit / 4 * 3;
  }

  /** Refuses a new response of unknown length at the limit. */
  public void checkRoom() {
    refuseFrom(limit);
    heap.checkRoom(Use.LONG);
  }

  /** A response of up to a chunk may go on to twice the limit, so that lists cannot stop gets. */
  public void checkRoom(int length) {
    if (length > CHUNK_BYTES) {
      checkRoom();
    } else {
      refuseFrom(2 * limit);
    }
  }

  private void refuseFrom(long bytes) {
    if (used.get() >= bytes) {
      throw StatusException.overLimit(
          "over the limit of %s bytes held for unsent responses (skim.limits.buffered-bytes)"
              .formatted(limit));
    }
  }

  /** Open watch streams may go on to twice the limit, so that a crowd of lists cannot stop them. */
  public boolean isFullForWatchers(boolean onHeap) {
    return used.get() >= 2 * limit || (onHeap && !heap.hasRoom(Use.LONG, 0));
  }

  /** Whether a buffer of this size is no more than a chunk, or would leave most room to others. */
  public boolean canSpare(long bytes) {
    return bytes <= CHUNK_BYTES
        || (used.get() + bytes <= limit / 4
            && heap.hasRoom(Use.LONG, bytes)
            && !heap.isVeryShort());
  }

  /** Counts memory that is in use already, so it never refuses. */
  public Reservation reserve(long bytes) {
    add(bytes);
    return () -> add(-bytes);
  }

  /** The same for memory off the heap. */
  public Reservation reserveOffHeap(long bytes) {
    used.addAndGet(bytes);
    return () -> used.addAndGet(-bytes);
  }

  /** Counts memory once, however many responses hold it. */
  public synchronized Reservation reserveShared(Object shared, long bytes) {
    add(holders.merge(shared, 1, Integer::sum) == 1 ? bytes : 0);
    return () -> releaseShared(shared, bytes);
  }

  private synchronized void releaseShared(Object shared, long bytes) {
    add(holders.compute(shared, (key, n) -> n > 1 ? n - 1 : null) == null ? -bytes : 0);
  }

  private void add(long bytes) {
    used.addAndGet(bytes);
    heap.add(bytes);
  }
}
