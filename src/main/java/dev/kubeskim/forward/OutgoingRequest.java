package dev.kubeskim.forward;

import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Target;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.transport.RequestBody;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Our request to the apiserver, from when it has a connection. */
final class OutgoingRequest {
  /** What may wait to be written to the apiserver before the client's body is paused. */
  static final int QUEUED_BYTES = 96 << 10;

  /** A body up to this long is read before a connection is taken, which it then cannot hold up. */
  private static final int SHORT_BODY_BYTES = 64 << 10;

  private final HttpClientRequest request;
  private final ApiExchange exchange;
  private final Target target;
  private boolean hasBegun;
  private boolean isWhole;

  OutgoingRequest(HttpClientRequest request, ApiExchange exchange, Target target) {
    this.request = request;
    this.exchange = exchange;
    this.target = target;
    // Its failures reach us through its response. Without a handler Vert.x would log them too.
    request.exceptionHandler(failure -> {});
  }

  /** Gives the whole of a short body, which for a read is empty, or null for one to be streamed. */
  static Future<@Nullable Buffer> shortBody(ApiExchange exchange, Target target) {
    long length = target.verb().isRead() ? 0 : bodyLength(exchange);
    if (length == 0) {
      return Future.succeededFuture(Buffer.buffer(0));
    }
    if ("100-continue".equalsIgnoreCase(exchange.header(HttpHeaders.EXPECT))) {
      exchange.response().writeContinue();
    }
    if (length < 0 || length > SHORT_BODY_BYTES) {
      return Future.succeededFuture();
    }
    Future<@Nullable Buffer> whole = exchange.request().body();
    exchange.request().resume();
    return whole;
  }

  /** Negative if the body has no stated length. */
  private static long bodyLength(ApiExchange exchange) {
    String stated = exchange.header(HttpHeaders.CONTENT_LENGTH);
    if (exchange.header(HttpHeaders.TRANSFER_ENCODING) != null) {
      return -1;
    }
    return stated != null ? Long.parseLong(stated) : exchange.isHttp2() ? -1 : 0;
  }

  void send(@Nullable Buffer shortBody, @Nullable OwnWrite write) {
    MultiMap headers = request.setMethod(target.method()).headers();
    try {
      Headers.passRequest(exchange.request().headers(), headers);
    } catch (IllegalArgumentException e) {
      throw StatusException.badRequest("a header has a character that HTTP/1.1 cannot carry");
    }
    headers.set("X-Forwarded-For", exchange.request().remoteAddress().hostAddress());
    if (write != null || exchange.wantsWebSocket()) {
      Headers.preferJson(headers);
    }
    hasBegun = true;
    Consumer<Buffer> observer = write == null ? piece -> {} : write::sent;
    if (shortBody == null) {
      stream(observer);
      return;
    }
    isWhole = true;
    if (target.verb().isRead()) {
      request.end();
    } else {
      observer.accept(shortBody);
      request.end(shortBody);
    }
  }

  private void stream(Consumer<Buffer> observer) {
    long length = bodyLength(exchange);
    if (length < 0) {
      request.setChunked(true);
    } else {
      request.putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(length));
    }
    // A body that breaks off must not reach the apiserver as if it were whole.
    new RequestBody(exchange, observer)
        .pipe()
        .endOnComplete(false)
        .to(request)
        .onSuccess(
            piped -> {
              isWhole = true;
              request.end();
            });
  }

  boolean mayHaveWritten() {
    return hasBegun && !target.verb().isRead();
  }

  /** Breaks it off, unless it is over: its connection may then carry another's request. */
  void close(boolean hasWholeAnswer) {
    if (isWhole && hasWholeAnswer) {
      return;
    }
    // One that has not begun gives its connection back, which for a stream nobody would count.
    if (!hasBegun && target.isLasting()) {
      request.connection().close();
    }
    if (hasBegun && !isWhole) {
      // The pipe would pause the client's body again, and wait for room that never comes.
      exchange.request().handler(null);
      exchange.discardBody();
    }
    request.reset();
  }
}
