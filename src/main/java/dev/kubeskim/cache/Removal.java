package dev.kubeskim.cache;

import dev.kubeskim.meta.ObjectKey;

/** An object left a store, at this version or in a gap that began there. */
public record Removal(ObjectKey key, long version) {}
