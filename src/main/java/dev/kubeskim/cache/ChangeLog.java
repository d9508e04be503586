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
  private final Object id = new Object();
  private long bytes;
  private long end;
  private volatile long first;

  /** Every change above this version is in the ring. */
  private volatile long floor;

  ChangeLog(long version, int capacity, long maxBytes) {
    this.ring = new AtomicReferenceArray<>(capacity);
    this.maxBytes = maxBytes;
    this.floor = version;
  }

  /** Tells this log from any other, without keeping its entries alive. */
  public Object id() {
    return id;
  }

  /** The position of the next entry. For the writer alone: readers have it from a view. */
  long end() {
    return end;
  }

  void append(Change change) {
    bytes += weight(change);
    while (first < end && (end - first == ring.length() || bytes > maxBytes)) {
      Change oldest = requireNonNull(get(first));
      // The floor rises first, so that a reader who misses an entry also sees why.
      floor = oldest.version();
      ring.set(slot(first), null);
      first = oldest.position() + 1;
      bytes -= weight(oldest);
    }
    ring.set(slot(end++), change);
  }

  /** What an entry alone keeps alive. Its new object is in the snapshot or in a later entry. */
  private static long weight(Change change) {
    return change.previous() == null ? 0 : change.previous().weight();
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
      if (change == null || change.version() <= version) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    Change next = low < end ? get(low) : null;
    return version < floor || (next != null && version > next.seenUpTo()) ? GONE : low;
  }

  private int slot(long position) {
    return (int) (position % ring.length());
  }
}
