package dev.kubeskim.response;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.encode.WatchEvent;
import dev.kubeskim.json.Json;
import dev.kubeskim.transport.SocketWriter;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ServerWebSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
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
    Future<ServerWebSocket> handshake = exchange.upgrade();
    return handshake.map(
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
      events.forEach(event -> pieces.addAll(event.pieces()));
      return socket.write(exchange, pieces, exchange.response()::write);
    }
    Future<Void> last = Future.succeededFuture();
    for (WatchEvent event : events) {
      String line = new String(Json.concat(event.pieces().toArray(byte[][]::new)), UTF_8);
      last = socket.track(exchange, event.length(), () -> webSocket.writeTextMessage(line));
    }
    return last;
  }

  /** Ends the stream in good order. */
  public void end() {
    Supplier<Future<Void>> lastChunk = () -> exchange.endStream(Buffer.buffer(0));
    socket.track(exchange, 0, webSocket != null ? webSocket::close : lastChunk);
  }
}
