package dev.kubeskim.api;

/**
 * The limits that can be set under {@code skim.limits}.
 *
 * @param streams open watch streams and held requests
 * @param snapshots snapshots retained for later pages
 * @param bufferedBytes memory held for responses that clients have not yet taken
 */
public record Limits(int streams, int snapshots, long bufferedBytes) {}
