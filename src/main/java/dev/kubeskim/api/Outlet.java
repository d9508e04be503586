package dev.kubeskim.api;

import dev.kubeskim.cache.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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

  private static final int STALL_SECONDS = 30;

  private final long limit;
  private final AtomicLong buffered = new AtomicLong();
  private final Set<Write> waiting = ConcurrentHashMap.newKeySet();
  private final OldViews oldViews = new OldViews(Runtime.getRuntime().maxMemory() / 4);

  /** How many responses hold each of the things that they share. */
  private final IdentityHashMap<Object, Integer> holders = new IdentityHashMap<>();

  /** One clock for all writes: a timer for each would be a twentieth of the cost of a get. */
  private final AtomicLong seconds = new AtomicLong();

  Outlet(Limits limits, Vertx vertx) {
    this.limit = limits.bufferedBytes();
    vertx.setPeriodic(
        1000,
        id -> {
          cutOffStalled(seconds.incrementAndGet());
          oldViews.cutOffExcess();
        });
  }

  long buffered() {
    return buffered.get();
  }

  boolean isFull() {
    return buffered.get() >= limit;
  }

  /** Watch streams may go on to twice the limit, since new lists are refused at the limit. */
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
          "over the limit of %s bytes held for unsent responses (skim.limits.buffered-bytes)"
              .formatted(limit));
    }
  }

  /** Counts memory that a response holds between its writes, or with a negative size frees it. */
  void hold(long bytes) {
    buffered.addAndGet(bytes);
  }

  /** Counts memory once, however many responses hold it. Each must run the result, once. */
  Runnable holdShared(Object shared, long bytes) {
    synchronized (holders) {
      hold(holders.merge(shared, 1, Integer::sum) == 1 ? bytes : 0);
    }
    return () -> {
      synchronized (holders) {
        hold(holders.compute(shared, (key, n) -> n > 1 ? n - 1 : null) == null ? -bytes : 0);
      }
    };
  }

  /**
   * Notes that a response reads from the views at its client's pace, until the result is run.
   *
   * @param letGo run on the response's loop if the views cost too much. It must drop them without
   *     waiting for the client, and may find that the response has ended.
   */
  Runnable holdViews(List<View> views, Exchange exchange, Runnable letGo) {
    Runnable cutOff = () -> exchange.context().runOnContext(unused -> letGo.run());
    oldViews.add(views, cutOff);
    return () -> oldViews.remove(views, cutOff);
  }

  /** Joins the pieces and writes them. */
  Future<Void> write(
      Exchange exchange, List<byte[]> pieces, Function<Buffer, Future<Void>> writer) {
    ByteBuf joined = allocate(exchange, length(pieces));
    for (int i = 0; i < pieces.size(); i++) {
      joined.writeBytes(pieces.get(i));
    }
    return send(exchange, joined, writer);
  }

  /** Writes bytes that are joined already. They stay the caller's to release. */
  Future<Void> write(Exchange exchange, ByteBuf shared, Function<Buffer, Future<Void>> writer) {
    return exchange.isHttp2()
        ? send(exchange, Unpooled.wrappedBuffer(ByteBufUtil.getBytes(shared)), writer)
        : send(exchange, shared.retain(), writer);
  }

  /**
   * A buffer to fill and {@link #send}, which grows if need be. When an HTTP/2 stream is reset its
   * write fails, although frames may still be reading it. So those bytes are on the heap, and are
   * left to the collector.
   */
  static ByteBuf allocate(Exchange exchange, int length) {
    return exchange.isHttp2()
        ? new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, length, Integer.MAX_VALUE)
        : PooledByteBufAllocator.DEFAULT.directBuffer(length);
  }

  /** Bytes off the heap are released once the client has taken them or has gone. */
  @SuppressWarnings("deprecation") // Vert.x 4 has no other way to write Netty's buffers.
  Future<Void> send(Exchange exchange, ByteBuf bytes, Function<Buffer, Future<Void>> writer) {
    return track(
        exchange,
        bytes.readableBytes(),
        () -> writer.apply(Buffer.buffer(bytes)),
        bytes.isDirect() ? bytes : Unpooled.EMPTY_BUFFER);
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
    return track(exchange, length, write, Unpooled.EMPTY_BUFFER);
  }

  private Future<Void> track(
      Exchange exchange, int length, Supplier<Future<Void>> write, ByteBuf owned) {
    Future<Void> written;
    try {
      written = write.get();
    } catch (IllegalStateException closed) {
      written = Future.failedFuture(closed);
    }
    if (written.isComplete()) {
      owned.release();
      return written;
    }
    Write pending = new Write(exchange, seconds.get());
    waiting.add(pending);
    hold(length);
    return written.onComplete(
        result -> {
          waiting.remove(pending);
          hold(-length);
          owned.release();
        });
  }

  /** Over HTTP/2 the first stall ends the one stream, which a stuck connection cannot even send. */
  private void cutOffStalled(long now) {
    for (Write write : waiting) {
      long waited = now - write.since;
      Exchange exchange = write.exchange;
      if (waited == STALL_SECONDS + 1) {
        exchange.context().runOnContext(unused -> exchange.abort());
      } else if (waited == 2 * STALL_SECONDS) {
        exchange.context().runOnContext(unused -> exchange.disconnect());
      }
    }
  }

  /** A write that the client has not yet taken. No two are equal. */
  private static final class Write {
    final Exchange exchange;
    final long since;

    Write(Exchange exchange, long since) {
      this.exchange = exchange;
      this.since = since;
    }
  }
}
