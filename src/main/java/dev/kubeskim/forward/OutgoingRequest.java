package dev.kubeskim.forward;

import dev.kubeskim.meta.StatusException;
import dev.kubeskim.request.Target;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.transport.RequestBody;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import org.jspecify.annotations.Nullable;

/** Our request to the apiserver, from when it has a connection. */
final class OutgoingRequest {
  /** What may wait to be written to the apiserver before the client's body is paused. */
  private static final int QUEUED_BYTES = 96 << 10;

  private final HttpClientRequest request;
  private final Target target;
  private boolean hasBegun;
  private boolean isWhole;

  OutgoingRequest(HttpClientRequest request, Target target) {
    this.request = request;
    this.target = target;
    // Its failures reach us through its response. Without a handler Vert.x would log them too.
    request.exceptionHandler(failure -> {});
  }

  /** The most of this client's body that will be held on its way. */
  static long heldBytes(ApiExchange exchange, Target target) {
    long length = target.verb().isRead() ? 0 : bodyLength(exchange);
    return length < 0 ? QUEUED_BYTES : Math.min(length, QUEUED_BYTES);
  }

  /** Negative if the body has no stated length. */
  private static long bodyLength(ApiExchange exchange) {
    String stated = exchange.header(HttpHeaders.CONTENT_LENGTH);
    if (exchange.header(HttpHeaders.TRANSFER_ENCODING) != null) {
      return -1;
    }
    return stated != null ? Long.parseLong(stated) : exchange.isHttp2() ? -1 : 0;
  }

  void send(ApiExchange exchange, @Nullable OwnWrite write) {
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
    if (target.verb().isRead()) {
      isWhole = true;
      request.end();
    } else {
      sendBody(exchange, write);
    }
  }

  private void sendBody(ApiExchange exchange, @Nullable OwnWrite write) {
    long length = bodyLength(exchange);
    if (length < 0) {
      request.setChunked(true);
    } else {
      request.putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(length));
    }
    if ("100-continue".equalsIgnoreCase(exchange.header(HttpHeaders.EXPECT))) {
      exchange.response().writeContinue();
    }
    // A body that breaks off must not reach the apiserver as if it were whole.
    new RequestBody(exchange, write == null ? piece -> {} : write::sent)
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
    request.reset();
  }
}
