package dev.kubeskim.api;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All of a body but its head, joined off the heap. Any number of HTTP/1 connections take it from
 * there with no further copy, and its memory is freed when the cache and the last of them have let
 * go.
 */
final class JoinedItems {
  private final ByteBuf bytes;
  private boolean dropped;

  /** Not Vert.x's future, which would keep the request that made it, and so its snapshot. */
  private @Nullable CompletableFuture<byte[]> deflated;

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

  /** The compressed bytes, on the context. The first to ask makes them, and the others wait. */
  synchronized Future<byte[]> deflated(Context context, Supplier<Future<byte[]>> deflate) {
    if (deflated == null || deflated.isCompletedExceptionally()) {
      deflated = deflate.get().toCompletionStage().toCompletableFuture();
    }
    return deflated.isDone() && !deflated.isCompletedExceptionally()
        ? Future.succeededFuture(deflated.join())
        : Future.fromCompletionStage(deflated, context);
  }

  synchronized void drop() {
    dropped = true;
    bytes.release();
  }
}
