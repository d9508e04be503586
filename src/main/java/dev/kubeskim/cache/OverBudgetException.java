package dev.kubeskim.cache;

/** A write would take a resource past its {@code max-bytes}. It was not made. */
public final class OverBudgetException extends RuntimeException {
  OverBudgetException(CachedResource resource) {
    super(
        "the trimmed objects are over %s (%d bytes): trim more, or raise it and the heap"
            .formatted(resource.spec().key("max-bytes"), resource.maxBytes()));
  }
}
