package dev.kubeskim.handler;

import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.query.Result;

/**
 * A result on its way from a worker to event loops. Workers can make results faster than busy loops
 * take them, so its memory is counted until it has arrived.
 */
record ReservedResult(Result result, Reservation memory) {
  /** If there is no room for the pieces they are left behind, and will be made again in chunks. */
  static ReservedResult of(Result made, BufferLimit buffers) {
    Result kept = buffers.canSpare(made.piecesLength()) ? made : made.withoutPieces();
    Reservation order = buffers.reserveShared(made.body(), made.body().orderBytes());
    return new ReservedResult(kept, buffers.reserve(kept.piecesLength()).and(order));
  }
}
