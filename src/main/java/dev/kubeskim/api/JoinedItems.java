package dev.kubeskim.api;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All of a body but its head, joined off the heap. Any number of HTTP/1 connections take it from
 * there with no further copy, and its memory is freed when the cache and the last of them have let
 * go.
 */
final class JoinedItems {
  private final ByteBuf bytes;
  private boolean dropped;

  /** Set once a client has asked for gzip. */
  volatile byte @Nullable [] deflated;

  JoinedItems(List<byte[]> pieces) {
    int length = Outlet.length(pieces);
    bytes = Unpooled.directBuffer(length, length);
    pieces.forEach(bytes::writeBytes);
  }

  int length() {
    return bytes.writerIndex();
  }

  /** The bytes, for the caller to release; or null if the cache has dropped them meanwhile. */
  synchronized @Nullable ByteBuf share() {
    return dropped ? null : bytes.retainedSlice();
  }

  synchronized void drop() {
    dropped = true;
    bytes.release();
  }
}
