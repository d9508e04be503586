package dev.kubeskim.response;

import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.ChunkEncoder;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.query.Cost;
import dev.kubeskim.query.Result;
import dev.kubeskim.transport.SendQueues;
import dev.kubeskim.transport.SocketWriter;
import io.netty.buffer.ByteBuf;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends chunks as the client takes them. A client may take its time, so this must not refer to the
 * {@link Result}, whose pieces would then stay in memory uncounted.
 */
final class ChunkedResponse {
  private record Rest(ChunkEncoder chunks, Reservation memory) {}

  private final ResponseWriter writer;
  private final ApiExchange exchange;

  /** Null once no more is to be made, so that a write which is never taken keeps no objects. */
  private @Nullable Rest rest;

  /** Whether a chunk is so quickly made that to hand it to a worker would cost more. */
  private boolean onlyCopies;

  /** Whether this client has had a long answer before, and a long chunk is cheap to make. */
  private boolean mayHaveLongChunks;

  private boolean isMaking;
  private boolean cutOff;

  ChunkedResponse(ResponseWriter writer, ApiExchange exchange) {
    this.writer = writer;
    this.exchange = exchange;
  }

  void start(Body body, Cost firstChunk, boolean pretty, boolean gzip) {
    exchange.beginStream();
    onlyCopies = body.isAtHand() && !pretty && !gzip;
    mayHaveLongChunks = onlyCopies && writer.socket().beginLongAnswer(exchange);
    ChunkEncoder chunks = new ChunkEncoder(body, pretty, gzip);
    // A compressor is never on the heap.
    long onHeap = body.workingBytes() + chunkHeapBytes();
    Reservation buffers =
        writer
            .buffers()
            .reserve(onHeap)
            .and(writer.buffers().reserveOffHeap(chunks.heldBytes() - onHeap));
    Reservation shared = writer.buffers().reserveShared(body, body.sharedBytes());
    Reservation views =
        writer.slowReaders().add(body.views(), () -> exchange.execute(this::cutOff));
    rest = new Rest(chunks, buffers.and(shared).and(views));
    makeNext(firstChunk);
  }

  private void makeNext(Cost cost) {
    if (rest == null) {
      return;
    }
    ChunkEncoder chunks = rest.chunks();
    int length = nextChunkBytes();
    ByteBuf chunk = SocketWriter.allocate(exchange, length);
    // Counted ahead, or a burst is let in on heap that its writes then need. Buffers may overrun.
    Reservation write =
        writer
            .buffers()
            .reserve(chunkHeapBytes())
            .and(writer.buffers().reserveOffHeap(length - BufferLimit.CHUNK_BYTES));
    isMaking = true;
    Future<Boolean> isLast =
        onlyCopies
            ? nextTurn().map(turn -> chunks.next(chunk))
            : writer.workers().run(exchange, cost, () -> chunks.next(chunk));
    isLast.onComplete(
        made -> {
          write.release();
          send(chunk, made);
        });
  }

  /** Long chunks nearly halve the CPU for an answer of 1 MB. */
  private int nextChunkBytes() {
    return mayHaveLongChunks
            && writer.buffers().canSpare(SendQueues.LONG_WRITE_BYTES)
            && writer.socket().tryLongQueue(exchange)
        ? SendQueues.LONG_WRITE_BYTES
        : BufferLimit.CHUNK_BYTES;
  }

  /** A client that takes each chunk at once must not keep the event loop to itself. */
  private Future<Void> nextTurn() {
    // Unlike a plain task, a scheduled one runs only after the loop has read its sockets again.
    return Future.future(
        turn -> exchange.eventLoop().schedule(() -> turn.complete(), 0, TimeUnit.NANOSECONDS));
  }

  /** A chunk is on the heap only where writes are. */
  private int chunkHeapBytes() {
    return exchange.writesFromHeap() ? BufferLimit.CHUNK_BYTES : 0;
  }

  private void send(ByteBuf chunk, AsyncResult<Boolean> isLast) {
    isMaking = false;
    if (cutOff || isLast.failed()) {
      chunk.release();
      release();
      if (!cutOff) {
        exchange.fail(isLast.cause());
      }
    } else if (isLast.result()) {
      release();
      writer.socket().send(exchange, chunk, exchange::endStream);
    } else {
      Future<Void> taken = writer.socket().send(exchange, chunk, exchange.response()::write);
      taken.onComplete(unused -> makeNext(Cost.LOW), failure -> release());
    }
  }

  private void cutOff() {
    if (rest != null && !cutOff) {
      cutOff = true;
      exchange.abort();
      if (!isMaking) {
        release();
      }
    }
  }

  private void release() {
    Rest held = rest;
    if (held != null) {
      rest = null;
      held.memory().release();
      held.chunks().close();
    }
  }
}
