package dev.kubeskim.selector;

import org.jspecify.annotations.Nullable;

/** An object's labels, as a selector sees them. */
@FunctionalInterface
public interface Labels {
  /** The label's value, or null if the object has no such label. */
  @Nullable String label(String key);
}
