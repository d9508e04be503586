package dev.kubeskim.memory;

import dev.kubeskim.meta.StatusException;
import jakarta.inject.Singleton;
import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the memory held for unsent responses, against {@code skim.limits.buffered-bytes}. */
@Singleton
public final class BufferLimit {
  /** The size of one write of a watch stream or a long list. */
  public static final int CHUNK_BYTES = 32 << 10;

  private final long limit;
  private final AtomicLong used = new AtomicLong();

  /** How many responses hold each of the things that they share. */
  private final IdentityHashMap<Object, Integer> holders = new IdentityHashMap<>();

  public BufferLimit(MemoryBudget budget) {
    this.limit = budget.buffers();
  }

  public long used() {
    return used.get();
  }

  /** Refuses a new response at the limit. */
  public void checkRoom() {
    if (used.get() >= limit) {
      throw StatusException.overLimit(
          "over the limit of %s bytes held for unsent responses (skim.limits.buffered-bytes)"
              .formatted(limit));
    }
  }

  /** Open watch streams may go on to twice the limit, so that a crowd of lists cannot stop them. */
  public boolean isFullForWatchers() {
    return used.get() >= 2 * limit;
  }

  /** Whether a buffer of this size is no more than a chunk, or would leave most room to others. */
  public boolean canSpare(long bytes) {
    return bytes <= CHUNK_BYTES || used.get() + bytes <= limit / 4;
  }

  /** Counts memory that is in use already, so it never refuses. */
  public Reservation reserve(long bytes) {
    used.addAndGet(bytes);
    return () -> used.addAndGet(-bytes);
  }

  /** Counts memory once, however many responses hold it. */
  public synchronized Reservation reserveShared(Object shared, long bytes) {
    used.addAndGet(holders.merge(shared, 1, Integer::sum) == 1 ? bytes : 0);
    return () -> releaseShared(shared, bytes);
  }

  private synchronized void releaseShared(Object shared, long bytes) {
    used.addAndGet(holders.compute(shared, (key, n) -> n > 1 ? n - 1 : null) == null ? -bytes : 0);
  }
}
