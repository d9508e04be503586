package dev.kubeskim.api;

import io.vertx.core.http.HttpServerResponse;

/**
 * Sends chunks as the client takes them. A client may take its time, so this must not refer to the
 * {@link Answer}, whose pieces would then stay in memory uncounted.
 */
record ChunkedResponse(Exchange exchange, Chunks chunks, Outlet outlet, Workers workers) {
  void start() {
    exchange.response().setChunked(true);
    outlet.hold(chunks.heldBytes());
    sendNext();
  }

  private void sendNext() {
    HttpServerResponse response = exchange.response();
    workers
        .run(exchange.context(), chunks::next)
        .onFailure(exchange::fail)
        .compose(
            chunk ->
                outlet.write(
                    exchange, chunk, chunks.isFinished() ? response::end : response::write))
        .onComplete(
            written -> {
              if (written.failed() || chunks.isFinished()) {
                chunks.close();
                outlet.hold(-chunks.heldBytes());
              } else {
                sendNext();
              }
            });
  }
}
