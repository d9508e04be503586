package dev.kubeskim.transport;

import dev.kubeskim.json.Json;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Makes the writes of results, events and forwarded bodies. A response makes one at a time and
 * waits for the client to take it. Until then the bytes count against the {@link BufferLimit}, and
 * a client that stalls is cut off.
 */
@Singleton
public final class SocketWriter {
  private final BufferLimit buffers;
  private final SendQueues queues;
  private final Ticks ticks;

  /** The writes that clients have not yet taken. */
  private final Map<Future<Void>, Write> waiting = new ConcurrentHashMap<>();

  /** The writes that may have ended their responses, and are not yet among those that wait. */
  private final AtomicInteger beginning = new AtomicInteger();

  private record Write(Exchange exchange, long since) {}

  SocketWriter(BufferLimit buffers, SendQueues queues, Ticks ticks) {
    this.buffers = buffers;
    this.queues = queues;
    this.ticks = ticks;
  }

  /**
   * A buffer to fill and {@link #send}, which grows if need be. When an HTTP/2 stream is reset its
   * write fails, although frames may still be reading it. So those bytes are on the heap, and are
   * left to the collector.
   */
  public static ByteBuf allocate(Exchange exchange, int length) {
    return exchange.isHttp2()
        ? new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, length, Integer.MAX_VALUE)
        : PooledByteBufAllocator.DEFAULT.directBuffer(length);
  }

  /** Joins the pieces and writes them. */
  public Future<Void> write(
      Exchange exchange, List<byte[]> pieces, Function<Buffer, Future<Void>> writer) {
    int length = Json.length(pieces);
    ByteBuf joined = allocate(exchange, length);
    // Netty's checks for each piece would cost more than the copying.
    ByteBuffer into = joined.nioBuffer(0, length);
    for (int i = 0; i < pieces.size(); i++) {
      into.put(pieces.get(i));
    }
    return send(exchange, joined.writerIndex(length), writer);
  }

  /** Ends the response with bytes that others share. They stay the caller's to release. */
  public void endWithShared(Exchange exchange, ByteBuf shared) {
    ByteBuf bytes =
        exchange.isHttp2() ? Unpooled.wrappedBuffer(ByteBufUtil.getBytes(shared)) : shared.retain();
    send(exchange, bytes, exchange.response()::end);
  }

  /** Bytes off the heap are released once the client has taken them or has gone. */
  @SuppressWarnings("deprecation") // Vert.x 4 has no other way to write Netty's buffers.
  public Future<Void> send(
      Exchange exchange, ByteBuf bytes, Function<Buffer, Future<Void>> writer) {
    Future<Void> written =
        track(exchange, bytes.readableBytes(), () -> writer.apply(Buffer.buffer(bytes)));
    return bytes.isDirect() ? written.onComplete(taken -> bytes.release()) : written;
  }

  /**
   * Notes a long answer, and says whether it may have a long queue. A connection's first may not,
   * so that a crowd which never reads takes none. Nor may its last, since the kernel would keep the
   * queue after the close.
   */
  public boolean beginLongAnswer(Exchange exchange) {
    return exchange.connection().account().noteLongAnswer() && exchange.isKeepAlive();
  }

  /** Says whether the socket now has a long queue. See {@link SendQueues}. */
  public boolean tryLongQueue(Exchange exchange) {
    return queues.tryLengthen(exchange.connection().account());
  }

  /** Makes a write, and watches over it until the client has taken it. */
  public Future<Void> track(Exchange exchange, int length, Supplier<Future<Void>> write) {
    beginning.incrementAndGet();
    try {
      Future<Void> written = write.get();
      if (!written.isComplete()) {
        Reservation unsent =
            exchange.writesFromHeap() ? buffers.reserve(length) : buffers.reserveOffHeap(length);
        waiting.put(written, new Write(exchange, ticks.now()));
        written.onComplete(
            taken -> {
              waiting.remove(written);
              unsent.release();
            });
      }
      return written;
    } catch (IllegalStateException closed) {
      return Future.failedFuture(closed);
    } finally {
      beginning.decrementAndGet();
    }
  }

  /**
   * Whether a client has yet to take a write or a long queue, although its response may have ended.
   */
  public boolean hasUnsent() {
    return beginning.get() > 0 || !waiting.isEmpty() || queues.longQueues() > 0;
  }

  /** A write waits for half of a long queue to leave, so there any progress counts as taking. */
  private static long stalledSince(Write write) {
    return write.exchange().connection().account().stillSince(write.since());
  }

  /** Over HTTP/2 the deadline ends the one stream, which a stuck connection cannot even send. */
  public void cutOffStalled() {
    for (Write write : waiting.values()) {
      Exchange exchange = write.exchange();
      long since = stalledSince(write);
      if (ticks.havePassed((exchange.isHttp2() ? 2 : 1) * Ticks.DEADLINE, since)) {
        exchange.execute(exchange.connection().account()::cutOff);
      } else if (ticks.havePassed(Ticks.DEADLINE, since)) {
        exchange.execute(exchange::abort);
      }
    }
  }

  /** The clients that are not reading. Those that have gone longest without come first. */
  public List<Laggard> laggards() {
    record Stall(Future<Void> written, Exchange exchange, long since) {}
    return waiting.entrySet().stream()
        .map(
            write ->
                new Stall(
                    write.getKey(), write.getValue().exchange(), stalledSince(write.getValue())))
        .filter(stall -> ticks.havePassed(Ticks.GRACE, stall.since()))
        .sorted(Comparator.comparingLong(Stall::since))
        .map(stall -> laggard(stall.written(), stall.exchange()))
        .toList();
  }

  private static Laggard laggard(Future<Void> written, Exchange exchange) {
    return new Laggard(
        exchange::execute,
        () -> {
          if (written.isComplete()) {
            return false;
          }
          if (exchange.isHttp2()) {
            exchange.abort();
          }
          // If the stream's reset has gone out, the connection's other streams can go on.
          if (!written.isComplete()) {
            exchange.connection().account().cutOff();
          }
          return true;
        });
  }
}
