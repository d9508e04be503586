package dev.kubeskim.cache;

/** How many objects the apiserver had at a version, with those outside a store's selectors. */
public record Census(long version, long count) {}
