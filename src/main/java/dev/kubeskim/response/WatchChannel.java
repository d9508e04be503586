package dev.kubeskim.response;

import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.transport.SocketWriter;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ServerWebSocket;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a watch stream's events go: lines of a chunked response, or messages on a WebSocket. */
public record WatchChannel(
    ApiExchange exchange, SocketWriter socket, @Nullable ServerWebSocket webSocket) {
  /** Sends the response's headers at once, and gives the channel. */
  public static Future<WatchChannel> open(
      ApiExchange exchange, SocketWriter socket, Runnable onClose) {
    if (!exchange.wantsWebSocket()) {
      exchange.begin(200);
      exchange.beginStream();
      exchange.response().write(Buffer.buffer(0));
      return Future.succeededFuture(new WatchChannel(exchange, socket, null));
    }
    return exchange
        .request()
        .toWebSocket()
        .map(
            opened -> {
              exchange.count(101);
              opened.closeHandler(unused -> onClose.run()).exceptionHandler(e -> onClose.run());
              return new WatchChannel(exchange, socket, opened);
            });
  }

  /** The future completes when the client has taken the events. */
  public Future<Void> send(List<WatchEvent> events) {
    if (webSocket == null) {
      List<byte[]> pieces = new ArrayList<>(3 * events.size());
      events.forEach(event -> event.addTo(pieces));
      return socket.write(exchange, pieces, exchange.response()::write);
    }
    Future<Void> last = Future.succeededFuture();
    for (WatchEvent event : events) {
      last = socket.track(exchange, event.length(), () -> webSocket.writeTextMessage(event.text()));
    }
    return last;
  }

  /** Ends the stream in good order. */
  public void end() {
    socket.track(
        exchange,
        0,
        webSocket != null ? webSocket::close : () -> exchange.endStream(Buffer.buffer(0)));
  }
}
