package dev.kubeskim.api;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpVersion;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The way from stored bytes to a socket. Writers make one write at a time and wait for the client
 * to take it; the outlet counts what is waiting, and cuts off a client that has stopped reading.
 */
final class Outlet {
  /** The size of one write of a watch stream or a long list. */
  static final int CHUNK_BYTES = 32 << 10;

  private static final Duration STALL = Duration.ofSeconds(30);

  private final long limit;
  private final AtomicLong buffered = new AtomicLong();

  Outlet(Limits limits) {
    this.limit = limits.bufferedBytes();
  }

  long buffered() {
    return buffered.get();
  }

  boolean isFull() {
    return buffered.get() >= limit;
  }

  /** Watch streams may go on to twice the limit, so that slow readers of lists never stop them. */
  boolean isFullForWatchers() {
    return buffered.get() >= 2 * limit;
  }

  /** Whether a write of this size would leave most of the limit to others. */
  boolean canSpare(long bytes) {
    return buffered.get() + bytes <= limit / 4;
  }

  void checkRoom() {
    if (isFull()) {
      throw StatusException.overLimit(
          "over the limit of %s bytes waiting for slow clients (skim.limits.buffered-bytes)"
              .formatted(limit));
    }
  }

  /** Counts memory that a response holds between its writes, or with a negative size frees it. */
  void hold(long bytes) {
    buffered.addAndGet(bytes);
  }

  /** Joins the pieces off the heap, which is the one copy that they get, and writes them. */
  @SuppressWarnings("deprecation") // Vert.x 4 has no other way to write a pooled buffer.
  Future<Void> write(
      Exchange exchange, List<byte[]> pieces, Function<Buffer, Future<Void>> writer) {
    int length = length(pieces);
    // When an HTTP/2 stream is reset its write fails, although frames may still be reading it.
    ByteBuf joined =
        exchange.request().version() == HttpVersion.HTTP_2
            ? Unpooled.wrappedBuffer(new byte[length]).clear()
            : PooledByteBufAllocator.DEFAULT.directBuffer(length, length);
    for (int i = 0; i < pieces.size(); i++) {
      joined.writeBytes(pieces.get(i));
    }
    return track(exchange, length, () -> writer.apply(Buffer.buffer(joined)))
        .andThen(
            result -> {
              if (joined.isDirect()) {
                joined.release();
              }
            });
  }

  static int length(List<byte[]> pieces) {
    int length = 0;
    for (int i = 0; i < pieces.size(); i++) {
      length += pieces.get(i).length;
    }
    return length;
  }

  /** Makes a write, and watches over it until the client has taken it. */
  Future<Void> track(Exchange exchange, int length, Supplier<Future<Void>> write) {
    Future<Void> written;
    try {
      written = write.get();
    } catch (IllegalStateException closed) {
      return Future.failedFuture(closed);
    }
    if (written.isComplete()) {
      return written;
    }
    hold(length);
    Vertx vertx = exchange.context().owner();
    // Over HTTP/2 the first stall ends the one stream, which a stuck connection cannot even send.
    AtomicBoolean aborted = new AtomicBoolean();
    long timer =
        vertx.setPeriodic(
            STALL.toMillis(),
            id -> {
              if (aborted.getAndSet(true)) {
                exchange.disconnect();
              } else {
                exchange.abort();
              }
            });
    return written.andThen(
        result -> {
          vertx.cancelTimer(timer);
          hold(-length);
        });
  }
}
