package dev.kubeskim.api;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Sends chunks as the client takes them. A client may take its time, so this must not refer to the
 * {@link Answer}, whose pieces would then stay in memory uncounted.
 */
final class ChunkedResponse {
  private final Exchange exchange;
  private final Outlet outlet;
  private final Workers workers;

  /** Null once no more is to be made, so that a write which is never taken keeps no objects. */
  private @Nullable Rest rest;

  private boolean atWorker;
  private boolean cutOff;

  private record Rest(Chunks chunks, Runnable releaseOrder, Runnable releaseViews) {}

  private ChunkedResponse(Exchange exchange, Outlet outlet, Workers workers) {
    this.exchange = exchange;
    this.outlet = outlet;
    this.workers = workers;
  }

  static void start(Exchange exchange, Chunks chunks, Outlet outlet, Workers workers) {
    exchange.beginStream();
    ChunkedResponse response = new ChunkedResponse(exchange, outlet, workers);
    Body body = chunks.body();
    outlet.hold(chunks.heldBytes());
    response.rest =
        new Rest(
            chunks,
            outlet.holdShared(body, body.orderBytes()),
            outlet.holdViews(body.views(), exchange, response::cutOff));
    response.makeNext();
  }

  private void makeNext() {
    if (rest == null) {
      return;
    }
    Chunks chunks = rest.chunks();
    ByteBuf chunk = Outlet.allocate(exchange, Outlet.CHUNK_BYTES);
    atWorker = true;
    workers
        .run(exchange.context(), () -> chunks.next(chunk))
        .onComplete(
            made -> {
              atWorker = false;
              if (made.succeeded() && !cutOff) {
                send(chunk, chunks.isFinished());
                return;
              }
              chunk.release();
              letGo();
              if (!cutOff) {
                exchange.fail(made.cause());
              }
            });
  }

  private void send(ByteBuf chunk, boolean last) {
    if (last) {
      letGo();
    }
    outlet
        .send(exchange, chunk, last ? exchange::endStream : exchange.response()::write)
        .onComplete(written -> makeNext(), failure -> letGo());
  }

  private void cutOff() {
    if (rest != null && !cutOff) {
      cutOff = true;
      exchange.abort();
      if (!atWorker) {
        letGo();
      }
    }
  }

  private void letGo() {
    Rest held = rest;
    if (held != null) {
      rest = null;
      outlet.hold(-held.chunks().heldBytes());
      held.releaseOrder().run();
      held.releaseViews().run();
      held.chunks().close();
    }
  }
}
