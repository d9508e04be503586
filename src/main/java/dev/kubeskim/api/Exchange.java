package dev.kubeskim.api;

import dev.kubeskim.cache.CachedResource;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http2.Http2Error;
import io.quarkus.vertx.http.runtime.filters.QuarkusRequestWrapper;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import java.lang.reflect.Method;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request and its response. Every method must be called on the request's event loop. */
final class Exchange {
  private static final int MAX_WARNING_LENGTH = 512;
  private static final int SWITCHING_PROTOCOLS = 101;

  // Each call on the request or the response passes through three wrappers, so these are kept.
  private final HttpServerRequest request;
  private final HttpServerResponse response;
  private final MultiMap requestHeaders;
  private final MultiMap responseHeaders;
  private final boolean head;
  private final boolean http2;
  private final boolean webSocket;

  private final Context context;
  private final RequestMetrics metrics;
  private String resource = "none";
  private Verb verb = Verb.OTHER;
  private @Nullable Supplier<Future<Void>> permission;
  private @Nullable Runnable cacheHeaders;

  Exchange(RoutingContext routing, RequestMetrics metrics) {
    this.request = routing.request();
    this.response = request.response();
    this.requestHeaders = request.headers();
    this.responseHeaders = response.headers();
    this.head = request.method().equals(HttpMethod.HEAD);
    this.http2 = request.version() == HttpVersion.HTTP_2;
    this.webSocket = "websocket".equalsIgnoreCase(requestHeaders.get(HttpHeaders.UPGRADE));
    this.context = routing.vertx().getOrCreateContext();
    this.metrics = metrics;
  }

  HttpServerRequest request() {
    return request;
  }

  HttpServerResponse response() {
    return response;
  }

  Context context() {
    return context;
  }

  /** The first value of one of the request's headers. */
  @Nullable String header(CharSequence name) {
    return requestHeaders.get(name);
  }

  /** Sets one of the response's headers. */
  void setHeader(CharSequence name, CharSequence value) {
    responseHeaders.set(name, value);
  }

  @Nullable String ifNoneMatch() {
    return header(HttpHeaders.IF_NONE_MATCH);
  }

  boolean isHead() {
    return head;
  }

  boolean isHttp2() {
    return http2;
  }

  boolean wantsWebSocket() {
    return webSocket;
  }

  /** Notes the verb, for the metrics. */
  void describe(Verb requested) {
    verb = requested;
  }

  /** Notes the resource, for the metrics. */
  void describe(CachedResource requested) {
    resource = requested.spec().name();
  }

  /** Notes how to check the caller's right again while the request stays open. */
  void permittedBy(Supplier<Future<Void>> check) {
    permission = check;
  }

  /** Fails with a {@link StatusException} if the caller has lost its right. */
  Future<Void> checkPermission() {
    return permission == null ? Future.succeededFuture() : permission.get();
  }

  /** Notes how to say how the cache stands. A refusal says so too: a 404 can be out of date. */
  void describeCacheBy(Runnable setHeaders) {
    cacheHeaders = setHeaders;
  }

  /** Sets the headers about the cache, if it is known and they have not been set. */
  void describeCache() {
    if (cacheHeaders != null) {
      cacheHeaders.run();
      cacheHeaders = null;
    }
  }

  /** Adds a {@code Warning}, in which the text can be nothing but printable ASCII. */
  void warn(String text) {
    StringBuilder header = new StringBuilder("299 - \"");
    text.chars()
        .limit(MAX_WARNING_LENGTH)
        .forEach(
            c ->
                header
                    .append(c == '"' || c == '\\' ? "\\" : "")
                    .append(c < ' ' || c > '~' ? '?' : (char) c));
    responseHeaders.add("Warning", header.append('"').toString());
  }

  /** Sets the status, and counts the request. */
  void begin(int code) {
    response.setStatusCode(code);
    count(code);
  }

  void count(int code) {
    metrics.request(resource, verb, code);
    if (code == SWITCHING_PROTOCOLS) {
      connection().closeFuture().onComplete(closed -> markDone());
    }
  }

  /**
   * At the stop Quarkus waits for every response to end, which an upgraded one never does, and it
   * has no public way to say otherwise. After one WebSocket, each stop would run to its time limit.
   */
  private void markDone() {
    if (request.getCookie(QuarkusRequestWrapper.FAKE_COOKIE_NAME) == null) {
      return; // With no shutdown timeout, requests are not tracked.
    }
    try {
      Method done = QuarkusRequestWrapper.class.getDeclaredMethod("done");
      done.setAccessible(true);
      done.invoke(QuarkusRequestWrapper.get(request));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Quarkus tracks requests in another way now", e);
    }
  }

  /** Runs a step of the request, and answers with a {@code Status} if it throws. */
  void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  /** Runs a step once the future succeeds; answers with a {@code Status} if either fails. */
  <T> void after(Future<T> future, Consumer<T> step) {
    future.onComplete(value -> attempt(() -> step.accept(value)), this::fail);
  }

  void fail(Throwable failure) {
    StatusException status = StatusException.of(failure);

    if (response.closed() || response.ended()) {
      return;
    }
    if (response.headWritten()) {
      abort();
      return;
    }
    if (wantsWebSocket() && !request.isEnded()) {
      request.resume();
    }
    boolean lostItsRight = status.code() == 401 || status.code() == 403;
    if (!lostItsRight) {
      describeCache();
    }
    begin(status.code());
    responseHeaders
        .remove(HttpHeaders.ETAG)
        .remove(HttpHeaders.CONTENT_ENCODING)
        .remove(HttpHeaders.CONTENT_LENGTH);
    setHeader(HttpHeaders.CONTENT_TYPE, Representation.OBJECTS.contentType());
    if (status.isRetriable()) {
      setHeader("Retry-After", "1");
    }
    response.end(Buffer.buffer(status.toJson()).appendByte((byte) '\n'));
  }

  /**
   * Prepares for a body of no stated length. Over HTTP/1.0 an ordinary close ends such a body, so
   * until {@link #endStream} any close is a reset, even the kernel's when the process dies.
   */
  void beginStream() {
    response.setChunked(true);
    if (isHttp10()) {
      resetOnClose(true);
    }
  }

  /** Ends such a body in good order, after its last bytes. */
  Future<Void> endStream(Buffer last) {
    if (!isHttp10()) {
      return response.end(last);
    }
    return response
        .write(last)
        .compose(
            written -> {
              resetOnClose(false);
              // Vert.x would keep the connection for a client that asked it to.
              return response.end().onComplete(ended -> request.connection().close());
            });
  }

  /** Breaks the response off, so that the client cannot take what it has for the whole. */
  void abort() {
    if (isHttp2()) {
      response.reset(Http2Error.CANCEL.code());
    } else {
      disconnect();
    }
  }

  /** Closes the connection at once. Vert.x's own close would wait for unsent bytes. */
  void disconnect() {
    if (!isHttp10()) {
      connection().channelHandlerContext().close();
    } else if (connection().channel().isOpen()) {
      // From beneath TLS, which would announce an ordinary close.
      connection().channel().pipeline().firstContext().close();
    }
  }

  private boolean isHttp10() {
    return request.version() == HttpVersion.HTTP_1_0;
  }

  private void resetOnClose(boolean reset) {
    Channel channel = connection().channel();
    if (channel.isOpen()) {
      channel.config().setOption(ChannelOption.SO_LINGER, reset ? 0 : -1);
    }
  }

  private ConnectionBase connection() {
    return (ConnectionBase) request.connection();
  }
}
