package dev.kubeskim.cache;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The latest changes to a store, in a ring that grows and shrinks with them. It is bounded by count
 * and by bytes, and by what it gets of {@link ChangeLogs}, whose monitor guards its writes. Readers
 * take no lock and hold nothing but a position, so they cannot slow it or pin its entries.
 */
public final class ChangeLog {
  /** No position: the log does not reach back that far. */
  public static final long GONE = -1;

  /** A change, what it alone keeps alive, and when {@link ChangeLogs} saw it come. */
  private record Entry(Change change, long weight, long time) {}

  private final ChangeLogs budget;
  private final int capacity;
  private final long maxBytes;
  private final long lostUpTo;
  private final Object id = new Object();
  private volatile AtomicReferenceArray<@Nullable Entry> ring = new AtomicReferenceArray<>(1);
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
  ChangeLog(long version, long lostUpTo, int capacity, long maxBytes, ChangeLogs budget) {
    this.lostUpTo = lostUpTo;
    this.capacity = capacity;
    this.maxBytes = Math.min(maxBytes, budget.size());
    this.budget = budget;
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
    return entries <= capacity && weight <= maxBytes;
  }

  void append(Change change) {
    long weight = weight(change.previous(), change.next());
    synchronized (budget) {
      while (first < end && (entries() == capacity || bytes + weight > maxBytes)) {
        dropOldest();
      }
      if (entries() == ring.length()) {
        resize(2 * ring.length());
      }
      ring.set(slot(ring, end++), new Entry(change, weight, budget.tick()));
      count(weight);
      budget.makeRoom(this);
    }
  }

  /** What an entry alone keeps alive. Its new object is in the snapshot or in a later entry. */
  static long weight(@Nullable StoredObject previous, @Nullable StoredObject next) {
    return HeapCost.LOG_ENTRY + (previous == null ? 0 : HeapCost.ofRetired(previous, next));
  }

  /** Charges each entry for its new object, if a relist has replaced that with no entry. */
  void chargeFor(Predicate<StoredObject> replacedSilently) {
    synchronized (budget) {
      for (long position = first; position < end; position++) {
        Entry entry = entry(position);
        StoredObject next = entry.change().next();
        if (next != null && replacedSilently.test(next)) {
          long more = HeapCost.ofRetired(next, null);
          ring.set(
              slot(ring, position), new Entry(entry.change(), entry.weight() + more, entry.time()));
          count(more);
        }
      }
      budget.makeRoom(this);
    }
  }

  /** Gives all its memory back. Old views may keep the log itself alive for a while. */
  void clear() {
    synchronized (budget) {
      while (first < end) {
        dropOldest();
      }
    }
  }

  void dropOldest() {
    Entry oldest = entry(first);
    // The floor rises first, so that a reader who misses an entry also sees why.
    floor = oldest.change().knownAt();
    ring.set(slot(ring, first), null);
    first = oldest.change().position() + 1;
    count(-oldest.weight());
    if (entries() < ring.length() / 4) {
      resize(ring.length() / 2);
    }
  }

  /** A reader of the old ring can miss only entries that are newer than its view. */
  private void resize(int length) {
    AtomicReferenceArray<@Nullable Entry> resized = new AtomicReferenceArray<>(length);
    for (long position = first; position < end; position++) {
      resized.set(slot(resized, position), entry(position));
    }
    ring = resized;
  }

  private void count(long growth) {
    bytes += growth;
    budget.changed(this, growth);
  }

  long entries() {
    return end - first;
  }

  long bytes() {
    return bytes;
  }

  long oldestTime() {
    return entry(first).time();
  }

  private Entry entry(long position) {
    return requireNonNull(ring.get(slot(ring, position)));
  }

  /** The entry at a position before a view's, or null if it has been dropped. */
  public @Nullable Change get(long position) {
    AtomicReferenceArray<@Nullable Entry> present = ring;
    Entry entry = present.get(slot(present, position));
    return entry != null && entry.change().position() == position ? entry.change() : null;
  }

  long positionAfter(long version, long end) {
    long position = firstUnknownAt(version, end);
    Change next = position < end ? get(position) : null;
    boolean inGap = next != null && next.relisted() && version > next.from();
    return version < floor || inGap ? GONE : position;
  }

  /** The position of the first entry in the ring that a holder of this version may lack. */
  long firstUnknownAt(long version, long end) {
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
    return low;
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

  private static int slot(AtomicReferenceArray<?> ring, long position) {
    return (int) (position % ring.length());
  }
}
