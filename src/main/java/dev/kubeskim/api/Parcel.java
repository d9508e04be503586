package dev.kubeskim.api;

/**
 * An answer on its way from a worker to event loops. Workers can make answers faster than busy
 * loops take them, so the outlet counts what it holds until it has arrived.
 */
record Parcel(Answer answer, Outlet outlet, Runnable releaseOrder) {
  /** If there is no room for the pieces they are left behind, and will be made again in chunks. */
  static Parcel pack(Answer made, Outlet outlet) {
    int length = made.piecesLength();
    Answer answer =
        length <= Outlet.CHUNK_BYTES || outlet.canSpare(length) ? made : made.withoutPieces();
    outlet.hold(answer.piecesLength());
    return new Parcel(answer, outlet, outlet.holdShared(made.body(), made.body().orderBytes()));
  }

  /** Ends the count. It must be called once. */
  Answer arrive() {
    outlet.hold(-answer.piecesLength());
    releaseOrder.run();
    return answer;
  }
}
