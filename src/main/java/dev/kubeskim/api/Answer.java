package dev.kubeskim.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An evaluated question, which any number of requests can be sent.
 *
 * @param pieces the body's pieces, if it was just made and is small enough to have been kept
 * @param joined all of the body but its head, if the cache of answers has it
 * @param remaining how many objects a first-N answer leaves out
 */
record Answer(
    Body body,
    @Nullable List<byte[]> pieces,
    @Nullable JoinedItems joined,
    @Nullable String etag,
    @Nullable Long remaining) {
  int piecesLength() {
    return pieces == null ? 0 : Outlet.length(pieces);
  }

  Answer withoutPieces() {
    return new Answer(body, null, joined, etag, remaining);
  }

  /** Whether it is long enough to be worth compressing. */
  boolean isLong() {
    return joined != null
        ? joined.length() >= Gzip.FROM_BYTES
        : pieces == null || Outlet.length(pieces) >= Gzip.FROM_BYTES;
  }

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
