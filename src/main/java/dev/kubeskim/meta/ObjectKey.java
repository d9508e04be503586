package dev.kubeskim.meta;

/** Where an object stands in a list. The namespace of a cluster-scoped object is empty. */
public record ObjectKey(String namespace, String name) {}
