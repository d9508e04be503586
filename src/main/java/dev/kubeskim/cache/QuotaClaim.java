package dev.kubeskim.cache;

/** One store's part of its resource's {@code max-bytes}. Only the store's writer uses it. */
final class QuotaClaim {
  private final CachedResource resource;
  private long claimed;

  QuotaClaim(CachedResource resource) {
    this.resource = resource;
  }

  /** Claims at least this much, or throws {@link OverBudgetException}. */
  void raiseTo(long bytes) {
    if (bytes > claimed) {
      if (resource.claimedBytes.get() + bytes - claimed > resource.maxBytes()) {
        throw new OverBudgetException(resource);
      }
      setTo(bytes);
    }
  }

  void setTo(long bytes) {
    resource.claimedBytes.addAndGet(bytes - claimed);
    claimed = bytes;
  }
}
