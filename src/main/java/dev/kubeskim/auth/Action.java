package dev.kubeskim.auth;

/** What a caller wants to do, in the apiserver's terms. What does not apply is empty. */
public record Action(
    String verb,
    String group,
    String version,
    String resource,
    String subresource,
    String namespace,
    String name) {}
