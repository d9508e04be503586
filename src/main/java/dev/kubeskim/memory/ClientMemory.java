package dev.kubeskim.memory;

import dev.kubeskim.meta.StatusException;
import jakarta.inject.Singleton;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Counts all that clients make the process hold: connections, requests, open streams, and responses
 * on the heap. As it fills, one {@link Use} after another is refused, so that a crowd of watches
 * leaves room for lists, and a crowd of lists leaves room for gets.
 */
@Singleton
public final class ClientMemory {
  /** What memory is wanted for, with how full it may then be, in 32nds. */
  public enum Use {
    /** A list from the apiserver, for which the pool of objects has no room. */
    RELIST(20),
    /** Something that may stay for long, such as a watch. */
    LASTING(26),
    /** A response of more than a chunk, or a request of unusual size. */
    LONG(30),
    CONNECTION(31),
    /** An ordinary request with a short response. */
    SHORT(32);

    private final int parts;

    Use(int parts) {
      this.parts = parts;
    }
  }

  private final long limit;
  private final LongAdder shed = new LongAdder();
  private final AtomicLong used = new AtomicLong();
  private final AtomicLong lent = new AtomicLong();

  public ClientMemory(MemoryBudget budget) {
    this.limit = budget.clients();
  }

  public long limit() {
    return limit;
  }

  public long used() {
    return used.get();
  }

  /**
   * Whether a crowd of idle or stalled connections should now make way, before watches are refused.
   */
  public boolean isShort() {
    return used.get() > limit / 4 * 3;
  }

  /** Whether every client that holds things up should. Watches alone never take it this far. */
  public boolean isVeryShort() {
    return used.get() > limit / 8 * 7;
  }

  /** Whether {@link Loan}s must now be paid back. */
  public boolean isOverLent() {
    return unused() < 0;
  }

  /** What neither clients nor {@link Loan}s hold. */
  long unused() {
    return limit - used.get() - lent.get();
  }

  public boolean hasRoom(Use use, long bytes) {
    return used.get() + bytes <= limit / 32 * use.parts;
  }

  public void checkRoom(Use use) {
    if (!hasRoom(use, 0)) {
      throw overLimit();
    }
  }

  public StatusException overLimit() {
    return StatusException.overLimit(
        "the %s MiB of memory for clients are nearly used up; a larger heap gives more"
            .formatted(Math.round(limit / (double) (1 << 20))));
  }

  /** Counts memory that has been taken, or with a negative number given back. It never refuses. */
  public void add(long bytes) {
    used.addAndGet(bytes);
  }

  /** The same for memory that is given back all at once. */
  public Reservation reserve(long bytes) {
    add(bytes);
    return () -> add(-bytes);
  }

  public synchronized @Nullable Reservation reserveIfRoom(Use use, long bytes) {
    return hasRoom(use, bytes) ? reserve(bytes) : null;
  }

  public Reservation reserveOrRefuse(Use use, long bytes) {
    Reservation held = reserveIfRoom(use, bytes);
    if (held == null) {
      throw overLimit();
    }
    return held;
  }

  public Loan loan() {
    return new Loan();
  }

  /**
   * Memory that nothing else is using, lent to old views. These grow with writes and not with
   * requests, so they never cause a refusal. Their holder gives some up when they pass the room.
   */
  public final class Loan {
    private final AtomicLong held = new AtomicLong();

    /** The most that may be held now. It is never so little that one write would end a page. */
    public long room() {
      return Math.max(limit / 16, limit - used.get() - (lent.get() - held.get()));
    }

    public void set(long bytes) {
      lent.addAndGet(bytes - held.getAndSet(bytes));
    }
  }

  /** Counts a client that is cut off because memory is short. */
  public void countShed() {
    shed.increment();
  }

  public long shed() {
    return shed.sum();
  }
}
