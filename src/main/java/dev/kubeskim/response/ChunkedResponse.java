package dev.kubeskim.response;

import dev.kubeskim.encode.Body;
import dev.kubeskim.encode.ChunkEncoder;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.query.Result;
import dev.kubeskim.query.SlowReaders;
import dev.kubeskim.transport.SocketWriter;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Sends chunks as the client takes them. A client may take its time, so this must not refer to the
 * {@link Result}, whose pieces would then stay in memory uncounted.
 */
final class ChunkedResponse {
  private record Rest(ChunkEncoder chunks, Reservation memory) {}

  private final ApiExchange exchange;
  private final SocketWriter socket;
  private final Workers workers;

  /** Null once no more is to be made, so that a write which is never taken keeps no objects. */
  private @Nullable Rest rest;

  private boolean atWorker;
  private boolean cutOff;

  ChunkedResponse(ApiExchange exchange, SocketWriter socket, Workers workers) {
    this.exchange = exchange;
    this.socket = socket;
    this.workers = workers;
  }

  void start(Body body, ChunkEncoder chunks, BufferLimit buffers, SlowReaders slowReaders) {
    exchange.beginStream();
    Reservation memory =
        buffers
            .reserve(chunks.heldBytes())
            .and(buffers.reserveShared(body, body.orderBytes()))
            .and(slowReaders.add(body.views(), () -> exchange.execute(this::cutOff)));
    rest = new Rest(chunks, memory);
    makeNext();
  }

  private void makeNext() {
    if (rest == null) {
      return;
    }
    ChunkEncoder chunks = rest.chunks();
    ByteBuf chunk = SocketWriter.allocate(exchange, BufferLimit.CHUNK_BYTES);
    atWorker = true;
    workers
        .run(exchange, () -> chunks.next(chunk))
        .onComplete(
            finished -> {
              atWorker = false;
              if (finished.succeeded() && !cutOff) {
                send(chunk, finished.result());
                return;
              }
              chunk.release();
              release();
              if (!cutOff) {
                exchange.fail(finished.cause());
              }
            });
  }

  private void send(ByteBuf chunk, boolean last) {
    if (last) {
      release();
    }
    socket
        .send(exchange, chunk, last ? exchange::endStream : exchange.response()::write)
        .onComplete(written -> makeNext(), failure -> release());
  }

  private void cutOff() {
    if (rest != null && !cutOff) {
      cutOff = true;
      exchange.abort();
      if (!atWorker) {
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
