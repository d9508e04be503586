package dev.kubeskim.query;

import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.encode.JoinedItems;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a query came to. It can be sent to any number of clients.
 *
 * @param pieces the body's bytes, if it was just made and is small enough to have been kept
 * @param joined all of the body but its head, if the response cache has it
 * @param length of the pieces, even once they are left behind, or {@link #UNMEASURED}
 * @param remaining how many objects a first-N result leaves out
 */
public record Result(
    Body body,
    @Nullable List<byte[]> pieces,
    @Nullable JoinedItems joined,
    int length,
    @Nullable String etag,
    @Nullable Long remaining) {
  /** The length of a body that has had no pieces: it is too long, or is from the cache. */
  public static final int UNMEASURED = Integer.MAX_VALUE;

  public int piecesLength() {
    return pieces == null ? 0 : length;
  }

  public Result withoutPieces() {
    return new Result(body, null, joined, length, etag, remaining);
  }

  /** Whether it is long enough to be worth compressing. */
  public boolean isLong() {
    return (joined != null ? joined.length() : length) >= Gzip.FROM_BYTES;
  }

  /**
   * Whether an {@code If-None-Match} header names the ETag. The comparison is weak, so {@code W/}
   * makes no difference.
   */
  public static boolean names(@Nullable String ifNoneMatch, @Nullable String etag) {
    return ifNoneMatch != null
        && etag != null
        && (ifNoneMatch.contains(etag.substring("W/".length())) || ifNoneMatch.equals("*"));
  }
}
