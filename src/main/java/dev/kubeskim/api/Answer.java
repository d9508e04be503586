package dev.kubeskim.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An evaluated question, which any number of requests can be sent.
 *
 * @param pieces the body's pieces, if it was just made and is small enough to have been kept
 * @param joined all of the body but its head, if the cache of answers has it
 * @param length of the pieces, even once they are left behind, or {@link #UNMEASURED}
 * @param remaining how many objects a first-N answer leaves out
 */
record Answer(
    Body body,
    @Nullable List<byte[]> pieces,
    @Nullable JoinedItems joined,
    int length,
    @Nullable String etag,
    @Nullable Long remaining) {
  /** The length of a body that has had no pieces: it is too long, or is from the cache. */
  static final int UNMEASURED = Integer.MAX_VALUE;

  int piecesLength() {
    return pieces == null ? 0 : length;
  }

  Answer withoutPieces() {
    return new Answer(body, null, joined, length, etag, remaining);
  }

  /** Whether it is long enough to be worth compressing. */
  boolean isLong() {
    return (joined != null ? joined.length() : length) >= Gzip.FROM_BYTES;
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
