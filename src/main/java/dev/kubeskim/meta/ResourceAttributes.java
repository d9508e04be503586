package dev.kubeskim.meta;

/** What a caller wants to do, as a SubjectAccessReview asks it. What does not apply is empty. */
public record ResourceAttributes(
    String verb,
    String group,
    String version,
    String resource,
    String subresource,
    String namespace,
    String name) {}
