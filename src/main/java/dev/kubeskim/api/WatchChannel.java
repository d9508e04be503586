package dev.kubeskim.api;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ServerWebSocket;
import java.util.ArrayList;
import java.util.List;

/** Where a watch stream's events go: a chunked response, or a WebSocket. */
sealed interface WatchChannel {
  /** Sends lines of JSON. The future completes when the client has taken them. */
  Future<Void> send(List<WatchEvent> events);

  /** Ends the stream in good order. */
  void end();

  /** Sends the response's headers at once, and gives the channel. */
  static Future<WatchChannel> open(Exchange exchange, Outlet outlet, Runnable onClose) {
    if (!exchange.wantsWebSocket()) {
      exchange.begin(200);
      exchange.beginStream();
      exchange.response().write(Buffer.buffer(0));
      return Future.succeededFuture(new Chunked(exchange, outlet));
    }
    return exchange
        .request()
        .toWebSocket()
        .map(
            socket -> {
              exchange.count(101);
              socket
                  .closeHandler(unused -> onClose.run())
                  .exceptionHandler(unused -> onClose.run());
              return new Socket(exchange, outlet, socket);
            });
  }

  /** Newline-delimited JSON. */
  record Chunked(Exchange exchange, Outlet outlet) implements WatchChannel {
    @Override
    public Future<Void> send(List<WatchEvent> events) {
      List<byte[]> pieces = new ArrayList<>(3 * events.size());
      for (WatchEvent event : events) {
        event.addTo(pieces);
      }
      return outlet.write(exchange, pieces, exchange.response()::write);
    }

    @Override
    public void end() {
      outlet.track(exchange, 0, () -> exchange.endStream(Buffer.buffer(0)));
    }
  }

  /** A text message for each event. */
  record Socket(Exchange exchange, Outlet outlet, ServerWebSocket socket) implements WatchChannel {
    @Override
    public Future<Void> send(List<WatchEvent> events) {
      Future<Void> last = Future.succeededFuture();
      for (WatchEvent event : events) {
        last = outlet.track(exchange, event.length(), () -> socket.writeTextMessage(event.text()));
      }
      return last;
    }

    @Override
    public void end() {
      outlet.track(exchange, 0, socket::close);
    }
  }
}
