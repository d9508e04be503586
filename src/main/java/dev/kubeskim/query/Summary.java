package dev.kubeskim.query;

import org.jspecify.annotations.Nullable;

/**
 * What is known of a result beside its body. A 304 tells this too.
 *
 * @param etag null for a Table or a page
 * @param total how many rows there were before {@code offset} and {@code limit} cut them
 * @param remaining how many of them follow those that {@code limit} lets through
 */
public record Summary(
    @Nullable String etag, @Nullable Long total, @Nullable Long remaining, Lifetime lifetime) {
  /** Whether an {@code If-None-Match} header names the ETag, with or without its {@code W/}. */
  public boolean isNamedBy(@Nullable String ifNoneMatch) {
    return ifNoneMatch != null
        && etag != null
        && (ifNoneMatch.contains(etag.substring("W/".length())) || ifNoneMatch.equals("*"));
  }
}
