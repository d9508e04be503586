package dev.kubeskim.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An evaluated question, which any number of requests can be sent.
 *
 * @param pieces the body's pieces, if it is small enough to have been kept
 * @param length the size of the pieces, or more than can be kept
 * @param remaining how many objects a first-N answer leaves out
 */
record Answer(
    Body body,
    @Nullable List<byte[]> pieces,
    long length,
    @Nullable String etag,
    @Nullable Long remaining) {

  /**
   * Whether an {@code If-None-Match} header names the ETag. The comparison is weak, so {@code W/}
   * makes no difference.
   */
  static boolean names(@Nullable String ifNoneMatch, @Nullable String etag) {
    return ifNoneMatch != null
        && etag != null
        && (ifNoneMatch.contains(etag.substring("W/".length())) || ifNoneMatch.equals("*"));
  }
}
