package dev.kubeskim.memory;

import org.jspecify.annotations.Nullable;

/**
 * How memory is shared out. At the manifests' heap of 64 MiB, the base takes 16 MiB, the pool of
 * objects 18, relists 3, change logs 3 and clients 24.
 *
 * @param buffers for responses that clients have not yet taken; mostly off the heap
 */
public record MemoryBudget(long heap, long buffers) {
  /** About what the heap holds with nothing cached. */
  public static final long BASE = 16 << 20;

  /**
   * What the pool counts for an empty store with its reflector. One was measured at 10 KiB over
   * HTTP/2, and at 27 KiB with an HTTP/1.1 connection of its own.
   */
  public static final long STORE = 16 << 10;

  /** How full the pool of a heap of the right size is. Empty stores may fill it no further. */
  public static final double USUAL_FILL = 0.8;

  /** For the cache of responses, mostly off the heap. */
  public static final long RESPONSE_CACHE = 6 << 20;

  /** For what is known of the paths that objects have. It is a part of the {@link #BASE}. */
  public static final long PATH_FINDINGS = 1 << 20;

  /** Java reports a little less than -Xmx, and a heap that was sized by the manual must pass. */
  public static final double TOLERANCE = 1.1;

  private static final long MIB = 1 << 20;

  /** The manifests' heap. A smaller one leaves little for clients. */
  private static final long USUAL_HEAP_MIB = 64;

  /** What the launcher leaves of a container's memory for all but the heap. */
  private static final long OFF_HEAP_MIB = 144;

  /**
   * The heap, in MiB, whose {@link #pool} has the {@link #USUAL_FILL} with so many bytes of objects
   * and stores. The other shares grow with it, so it has room for their relists, change logs and
   * clients too.
   */
  public static long heapMibFor(long poolBytes) {
    // One more, because Java keeps a survivor space of -Xmx to itself.
    return Math.max(
        USUAL_HEAP_MIB, (long) Math.ceil(heapWithPool(poolBytes / USUAL_FILL) / MIB) + 1);
  }

  /** The container's memory limit, in MiB, from which the launcher derives such a heap. */
  public static long limitMibFor(long heapMib) {
    return OFF_HEAP_MIB + (heapMib * 20 + 18) / 19;
  }

  /** For the stores of all resources, and for their objects with their labels and indexes. */
  public long pool() {
    return (heap - BASE) / 8 * 3;
  }

  /** The reverse of {@link #pool}. */
  public static double heapWithPool(double poolBytes) {
    return BASE + poolBytes / 3 * 8;
  }

  /** About the most of the pool that ordinary objects with so much JSON take. */
  public static long heapOfJson(long heldBytes) {
    return Math.min(heldBytes, Long.MAX_VALUE >> 16) * 3 / 2;
  }

  /** The reverse of {@link #heapOfJson}. */
  public static long jsonInHeap(long heapBytes) {
    return heapBytes * 2 / 3;
  }

  /** For lists under way when the pool is full. They may take more from the clients' share. */
  public long relists() {
    return (heap - BASE) / 16;
  }

  /** For the change logs of all stores together. */
  public long changeLogs() {
    return (heap - BASE) / 16;
  }

  /** The most for one change log of a resource with this {@code max-bytes}, or with none. */
  public static long changeLog(@Nullable Long maxBytes) {
    return Math.min(32 * MIB, maxBytes == null ? Long.MAX_VALUE : maxBytes / 4);
  }

  /** For all that clients make the process hold; see {@link ClientMemory}. */
  public long clients() {
    return (heap - BASE) / 2;
  }

  /** The most of the clients' share that may go to replaced objects kept for slow clients. */
  public long slowReaders() {
    return heap / 4;
  }
}
