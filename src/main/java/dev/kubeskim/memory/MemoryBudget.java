package dev.kubeskim.memory;

/**
 * How memory is shared out. At the manifests' heap of 64 MiB, the base takes 16 MiB, objects 12,
 * change logs 3, pages 16 and slow readers 16. What they leave unused holds indexes and relists.
 *
 * @param buffers for responses that clients have not yet taken; mostly off the heap
 */
public record MemoryBudget(long heap, long buffers) {
  /** About what the heap holds with nothing cached. */
  public static final long BASE = 16 << 20;

  /** For the cache of responses, mostly off the heap. */
  public static final long RESPONSE_CACHE = 6 << 20;

  /** For the trimmed objects of all resources: the sum of their default {@code max-bytes}. */
  public long objects() {
    return (heap - BASE) / 4;
  }

  /** For the replaced objects in the change log of a resource with this {@code max-bytes}. */
  public static long changeLog(long maxBytes) {
    return Math.min(32 << 20, maxBytes / 4);
  }

  /** For replaced objects that are kept because a {@code continue} token still needs them. */
  public long pages() {
    return heap / 4;
  }

  /** For replaced objects that are kept because a slow client is still being sent them. */
  public long slowReaders() {
    return heap / 4;
  }
}
