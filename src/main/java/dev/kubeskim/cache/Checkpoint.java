package dev.kubeskim.cache;

import org.jspecify.annotations.Nullable;

/** What a store held at one version, in a form that another process can hold against its own. */
public record Checkpoint(long version, long checksum) {
  /** Null if a client at the view's version may hold other objects than the view has. */
  public static @Nullable Checkpoint of(View view) {
    boolean hasOneContent =
        view.store().resource().spec().namespaceSelector().isEmpty()
            && view.positionAfter(view.version()) == view.position();
    return hasOneContent ? new Checkpoint(view.version(), view.snapshot().checksum()) : null;
  }
}
