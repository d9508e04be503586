package dev.kubeskim.api;

import io.netty.buffer.ByteBuf;
import io.vertx.core.http.HttpServerResponse;

/**
 * Sends chunks as the client takes them. A client may take its time, so this must not refer to the
 * {@link Answer}, whose pieces would then stay in memory uncounted.
 */
record ChunkedResponse(Exchange exchange, Chunks chunks, Outlet outlet, Workers workers) {
  void start() {
    exchange.response().setChunked(true);
    Body body = chunks.body();
    outlet.hold(chunks.heldBytes());
    Runnable releaseOrder = outlet.holdShared(body, body.orderBytes());
    Runnable releaseViews = outlet.holdViews(body.views(), exchange);
    sendNext(
        () -> {
          outlet.hold(-chunks.heldBytes());
          releaseOrder.run();
          releaseViews.run();
          chunks.close();
        });
  }

  private void sendNext(Runnable atTheEnd) {
    HttpServerResponse response = exchange.response();
    ByteBuf empty = Outlet.allocate(exchange, Outlet.CHUNK_BYTES);
    workers
        .run(exchange.context(), () -> chunks.next(empty))
        .onFailure(
            failure -> {
              empty.release();
              exchange.fail(failure);
            })
        .compose(
            chunk ->
                outlet.send(exchange, chunk, chunks.isFinished() ? response::end : response::write))
        .onComplete(
            written -> {
              if (written.failed() || chunks.isFinished()) {
                atTheEnd.run();
              } else {
                sendNext(atTheEnd);
              }
            });
  }
}
