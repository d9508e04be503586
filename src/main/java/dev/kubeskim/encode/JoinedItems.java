package dev.kubeskim.encode;

import dev.kubeskim.json.Json;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All of a body but its head, joined off the heap. Any number of HTTP/1 connections send it with no
 * further copy. Its memory is freed when the cache and the last of them have let go.
 */
public final class JoinedItems {
  private final ByteBuf bytes;
  private boolean dropped;

  private @Nullable CompletableFuture<byte[]> deflated;

  public JoinedItems(List<byte[]> pieces) {
    int length = Json.length(pieces);
    bytes = Unpooled.directBuffer(length, length);
    pieces.forEach(bytes::writeBytes);
  }

  public int length() {
    return bytes.writerIndex();
  }

  /** The bytes, for the caller to release; or null if the cache has dropped them meanwhile. */
  public synchronized @Nullable ByteBuf share() {
    return dropped ? null : bytes.retainedSlice();
  }

  /** The compressed bytes. The first to ask makes them, and the others wait. */
  public synchronized CompletableFuture<byte[]> deflated(Supplier<CompletionStage<byte[]>> make) {
    if (deflated == null || deflated.isCompletedExceptionally()) {
      deflated = make.get().toCompletableFuture();
    }
    return deflated;
  }

  public synchronized void drop() {
    dropped = true;
    bytes.release();
  }
}
