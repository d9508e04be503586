package dev.kubeskim.cache;

/**
 * The version that the upstream had when it was last asked. No version that anybody was served
 * before then is above it. A quiet store may stay below it until its next write.
 *
 * @param askedAt in the ticker's nanoseconds
 */
public record Horizon(long version, long askedAt) {}
