package dev.kubeskim.memory;

/**
 * How memory is shared out. At the manifests' heap of 64 MiB, the base takes 16 MiB, objects 12,
 * change logs 3 and clients 24. The rest holds indexes and relists.
 *
 * @param buffers for responses that clients have not yet taken; mostly off the heap
 */
public record MemoryBudget(long heap, long buffers) {
  /** About what the heap holds with nothing cached. */
  public static final long BASE = 16 << 20;

  /** For the cache of responses, mostly off the heap. */
  public static final long RESPONSE_CACHE = 6 << 20;

  private static final long MIB = 1 << 20;

  /** The manifests' heap. A smaller one leaves little for clients. */
  private static final long USUAL_HEAP_MIB = 64;

  /** What the launcher leaves of a container's memory for all but the heap. */
  private static final long OFF_HEAP_MIB = 144;

  /**
   * The heap, in MiB, whose {@link #pool} is 80% full with objects that take so many bytes of heap.
   * The other shares grow with it, so it has room for their relists, change logs and clients too.
   */
  public static long heapMibFor(long objectBytes) {
    // One more, because Java keeps a survivor space of -Xmx to itself.
    long heap = BASE + objectBytes * 10 / 3 + MIB;
    return Math.max(USUAL_HEAP_MIB, (heap + MIB - 1) / MIB);
  }

  /** The container's memory limit, in MiB, from which the launcher derives such a heap. */
  public static long limitMibFor(long heapMib) {
    return OFF_HEAP_MIB + (heapMib * 20 + 18) / 19;
  }

  /** For what the objects of all resources take on the heap, with their labels and indexes. */
  public long pool() {
    return (heap - BASE) / 8 * 3;
  }

  /** For the trimmed objects of all resources: the sum of their default {@code max-bytes}. */
  public long objects() {
    return (heap - BASE) / 4;
  }

  /** For the replaced objects in the change log of a resource with this {@code max-bytes}. */
  public static long changeLog(long maxBytes) {
    return Math.min(32 << 20, maxBytes / 4);
  }

  /** For all that clients make the process hold; see {@link ClientMemory}. */
  public long clients() {
    return (heap - BASE) / 2;
  }

  /**
   * No new snapshot is kept for later pages once those before it hold this many replaced objects.
   */
  public long pages() {
    return heap / 4;
  }

  /** The most of the clients' share that may go to replaced objects kept for slow clients. */
  public long slowReaders() {
    return heap / 4;
  }
}
