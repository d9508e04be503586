package dev.kubeskim.query;

import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.encode.JoinedItems;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a query came to. It can be sent to any number of clients.
 *
 * @param pieces the body's bytes, if it was just made and is small enough to have been kept
 * @param joined all of the body but its head, if the response cache has it
 * @param length of the pieces, even once they are left behind, or {@link #UNMEASURED}
 * @param firstChunk the cost of beginning the body in chunks, which may select and sort anew
 */
public record Result(
    Body body,
    @Nullable List<byte[]> pieces,
    @Nullable JoinedItems joined,
    int length,
    Summary summary,
    Cost firstChunk) {
  /** The length of a body that has had no pieces: it is too long, or is from the cache. */
  public static final int UNMEASURED = Integer.MAX_VALUE;

  /** A result on its way from a worker to event loops, and the memory that it holds meanwhile. */
  public record Reserved(Result result, Reservation memory) {}

  public int piecesLength() {
    return pieces == null ? 0 : length;
  }

  /**
   * Counts this result's memory, since workers can make results faster than busy loops take them.
   * If there is no room for the pieces they are left behind, and will be made again in chunks.
   */
  public Reserved reserve(BufferLimit buffers) {
    Result kept = buffers.canSpare(piecesLength()) ? this : withBytes(null, joined);
    Reservation shared = buffers.reserveShared(body, body.sharedBytes());
    return new Reserved(kept, buffers.reserve(kept.piecesLength()).and(shared));
  }

  Result withBytes(@Nullable List<byte[]> otherPieces, @Nullable JoinedItems otherJoined) {
    return new Result(body, otherPieces, otherJoined, length, summary, firstChunk);
  }

  /** The length of the body, or of its cached items, or else {@link #UNMEASURED}. */
  public int knownLength() {
    return joined != null ? joined.length() : length;
  }

  /** Whether it is long enough to be worth compressing. */
  public boolean isLong() {
    return knownLength() >= Gzip.FROM_BYTES;
  }
}
