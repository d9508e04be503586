package dev.kubeskim.forward;

import dev.kubeskim.response.ApiExchange;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.ServerWebSocket;
import io.vertx.core.http.WebSocketFrame;

/** Where a forwarded body goes. Each future completes when the client has taken the bytes. */
sealed interface Outlet {
  Future<Void> write(Buffer piece);

  Future<Void> end();

  static Outlet overHttp(ApiExchange exchange, int status) {
    exchange.discardBody();
    exchange.begin(status);
    boolean isStream =
        !exchange.response().headers().contains(HttpHeaders.CONTENT_LENGTH)
            && !exchange.isHead()
            && status != 304;
    if (isStream) {
      exchange.beginStream();
      // A watch's client waits for the head, and its first event may be long in coming.
      exchange.response().write(Buffer.buffer(0));
    }
    return new Response(exchange, isStream);
  }

  /** The apiserver is asked for an ordinary watch, so no tunnel to it is ever opened. */
  static Future<Outlet> overWebSocket(ApiExchange exchange) {
    return exchange
        .upgrade()
        .map(
            opened -> {
              exchange.count(101);
              opened
                  .closeHandler(unused -> exchange.abort())
                  .exceptionHandler(e -> exchange.abort());
              return new Messages(opened);
            });
  }

  /** The body of an HTTP response. */
  record Response(ApiExchange exchange, boolean isStream) implements Outlet {
    @Override
    public Future<Void> write(Buffer piece) {
      return exchange.response().write(piece);
    }

    @Override
    public Future<Void> end() {
      return isStream ? exchange.endStream(Buffer.buffer(0)) : exchange.response().end();
    }
  }

  /** A text message for each line. It goes in fragments, so that no event is held whole. */
  final class Messages implements Outlet {
    private final ServerWebSocket socket;
    private boolean isInMessage;

    private Messages(ServerWebSocket socket) {
      this.socket = socket;
    }

    @Override
    public Future<Void> write(Buffer piece) {
      Future<Void> last = Future.succeededFuture();
      for (int start = 0, end = 1; end <= piece.length(); end++) {
        boolean endsLine = piece.getByte(end - 1) == '\n';
        if (endsLine || end == piece.length()) {
          last = write(piece.slice(start, end), endsLine);
          start = end;
        }
      }
      return last;
    }

    private Future<Void> write(Buffer part, boolean endsLine) {
      boolean begins = !isInMessage;
      isInMessage = !endsLine;
      if (begins && endsLine) {
        return socket.writeFinalTextFrame(part.toString());
      }
      if (begins) {
        // A text frame takes only whole characters, and some clients need it to have one. The
        // first byte of a line of JSON is sure to be one.
        socket.writeFrame(WebSocketFrame.textFrame(part.getString(0, 1), false));
      }
      return socket.writeFrame(
          WebSocketFrame.continuationFrame(part.slice(begins ? 1 : 0, part.length()), endsLine));
    }

    @Override
    public Future<Void> end() {
      return socket.close();
    }
  }
}
