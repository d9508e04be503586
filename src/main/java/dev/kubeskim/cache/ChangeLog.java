package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The latest changes to a store, in a ring bounded by count and by bytes. One thread writes;
 * readers take no lock and hold nothing but a position, so they cannot slow it or pin its entries.
 */
public final class ChangeLog {
  /** No position: the log does not reach back that far. */
  public static final long GONE = -1;

  private final AtomicReferenceArray<@Nullable Change> ring;
  private final long maxBytes;
  private final long lostUpTo;
  private final Object id = new Object();
  private long bytes;
  private long end;
  private volatile long first;

  /** Every change above this version is in the ring. */
  private volatile long floor;

  /**
   * Starts an empty log at the version of a list.
   *
   * @param lostUpTo how far a history went that a restore of etcd has undone, or zero
   */
  ChangeLog(long version, long lostUpTo, int capacity, long maxBytes) {
    this.lostUpTo = lostUpTo;
    this.ring = new AtomicReferenceArray<>(capacity);
    this.maxBytes = maxBytes;
    this.floor = version;
  }

  /** Tells this log from any other, without keeping its entries alive. */
  public Object id() {
    return id;
  }

  /** How far a history went that a restore of etcd has undone, or zero. */
  public long lostUpTo() {
    return lostUpTo;
  }

  /** The position of the next entry. For the writer alone: readers have it from a view. */
  long end() {
    return end;
  }

  /** Whether so many entries of this total weight would all be in the ring at once. */
  boolean couldHold(int entries, long weight) {
    return entries <= ring.length() && weight <= maxBytes;
  }

  void append(Change change) {
    bytes += weight(change.previous());
    while (first < end && (end - first == ring.length() || bytes > maxBytes)) {
      Change oldest = requireNonNull(get(first));
      // The floor rises first, so that a reader who misses an entry also sees why.
      floor = oldest.knownAt();
      ring.set(slot(first), null);
      first = oldest.position() + 1;
      bytes -= weight(oldest.previous());
    }
    ring.set(slot(end++), change);
  }

  /** What an entry alone keeps alive. Its new object is in the snapshot or in a later entry. */
  static long weight(@Nullable StoredObject previous) {
    return previous == null ? 0 : previous.weight();
  }

  /** The entry at a position before a view's, or null if it has been dropped. */
  public @Nullable Change get(long position) {
    Change change = ring.get(slot(position));
    return change != null && change.position() == position ? change : null;
  }

  long positionAfter(long version, long end) {
    long low = Math.min(first, end);
    long high = end;
    while (low < high) {
      long middle = (low + high) >>> 1;
      Change change = get(middle);
      if (change == null || change.knownAt() <= version) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    Change next = low < end ? get(low) : null;
    boolean inGap = next != null && next.relisted() && version > next.from();
    return version < floor || inGap ? GONE : low;
  }

  /** Whether a lost history had this version, and the entries before the end show no sign of it. */
  boolean isLost(long version, long end) {
    if (version > lostUpTo || version == floor) {
      return false;
    }
    long position = positionAfter(version, end);
    if (position == GONE) {
      return true;
    }
    Change last = position > 0 ? get(position - 1) : null;
    Change next = position < end ? get(position) : null;
    return (last == null || last.version() != version) && (next == null || next.from() != version);
  }

  private int slot(long position) {
    return (int) (position % ring.length());
  }
}
