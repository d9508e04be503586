package dev.kubeskim.transport;

import io.netty.handler.codec.http2.Http2Error;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.ServerWebSocket;
import io.vertx.ext.web.RoutingContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One HTTP request and its response. Only {@link #execute} may be called off its event loop. */
public class Exchange {
  // Each call on the request or the response passes through several wrappers, so these are kept.
  private final HttpServerRequest request;
  private final HttpServerResponse response;
  private final MultiMap requestHeaders;
  private final MultiMap responseHeaders;
  private final HttpVersion version;
  private final boolean head;
  private final Context context;
  private final Connection connection;
  private Runnable onEnd = () -> {};
  private @Nullable Runnable cancelWork;
  private boolean ended;

  protected Exchange(RoutingContext routing) {
    this.request = routing.request();
    this.response = request.response();
    this.requestHeaders = request.headers();
    this.responseHeaders = response.headers();
    this.version = request.version();
    this.head = request.method().equals(HttpMethod.HEAD);
    this.context = routing.vertx().getOrCreateContext();
    this.connection = new Connection(request.connection());
  }

  public HttpServerRequest request() {
    return request;
  }

  public HttpServerResponse response() {
    return response;
  }

  public Context context() {
    return context;
  }

  /** Runs a task on this request's event loop, later. */
  public void execute(Runnable task) {
    context.runOnContext(unused -> task.run());
  }

  /** The event loop itself, for work that many requests share. */
  public ScheduledExecutorService eventLoop() {
    return connection.netty().executor();
  }

  /** The future, with its callbacks on this request's event loop: at once, if it is done. */
  public <T> Future<T> onEventLoop(CompletableFuture<T> future) {
    return future.isDone() && !future.isCompletedExceptionally()
        ? Future.succeededFuture(future.join())
        : Future.fromCompletionStage(future, context);
  }

  /**
   * The same, but it never completes if the client leaves first. The future then keeps nothing of
   * this request, which is no longer counted.
   */
  public <T> Future<T> whileClientWaits(CompletableFuture<T> future) {
    if (future.isDone()) {
      return onEventLoop(future);
    }
    CompletableFuture<T> own = new CompletableFuture<>();
    AtomicReference<@Nullable CompletableFuture<T>> waiting = new AtomicReference<>(own);
    setWork(() -> waiting.set(null));
    CompletableFuture<T> unused =
        future.whenComplete(
            (value, failure) -> {
              CompletableFuture<T> target = waiting.get();
              if (target != null && failure != null) {
                target.completeExceptionally(failure);
              } else if (target != null) {
                target.complete(value);
              }
            });
    return onEventLoop(own);
  }

  /** The first value of one of the request's headers. */
  public @Nullable String header(CharSequence name) {
    return requestHeaders.get(name);
  }

  /** Sets one of the response's headers. */
  public void setHeader(CharSequence name, CharSequence value) {
    responseHeaders.set(name, value);
  }

  public boolean isHead() {
    return head;
  }

  public boolean isHttp2() {
    return version == HttpVersion.HTTP_2;
  }

  /** Whether this is HTTP/1.1, and neither side has said that it closes the connection. */
  boolean isKeepAlive() {
    return version == HttpVersion.HTTP_1_1
        && !requestHeaders.contains(HttpHeaders.CONNECTION, HttpHeaders.CLOSE, true)
        && !responseHeaders.contains(HttpHeaders.CONNECTION, HttpHeaders.CLOSE, true);
  }

  public boolean wantsWebSocket() {
    return "websocket".equalsIgnoreCase(header(HttpHeaders.UPGRADE));
  }

  /**
   * Takes the request on. The action runs once: when the response ends, when the client leaves, or
   * when the WebSocket that the response became closes.
   */
  public void serve(RoutingContext routing, Runnable onEnd) {
    this.onEnd = onEnd;
    connection.account().addExchanges(1);
    routing.addEndHandler(outcome -> end());
    // A request that was pipelined comes here a moment after Vert.x has taken it up.
    if (response.closed()) {
      end();
    }
  }

  /** Adds to the action that {@link #serve} was given, or runs this one now if it is too late. */
  public void alsoOnEnd(Runnable action) {
    if (ended) {
      action.run();
      return;
    }
    Runnable earlier = onEnd;
    onEnd =
        () -> {
          earlier.run();
          action.run();
        };
  }

  private void end() {
    if (!connection.netty().executor().inEventLoop()) {
      execute(this::end);
    } else if (!ended) {
      ended = true;
      connection.account().addExchanges(-1);
      Runnable cancel = cancelWork;
      cancelWork = null;
      if (cancel != null) {
        cancel.run();
      }
      onEnd.run();
    }
  }

  /** A request that is still paused would hold up the next one of its connection. */
  public void discardBody() {
    if (!request.isEnded()) {
      request.resume();
    }
  }

  public boolean hasEnded() {
    return ended;
  }

  /**
   * Counts a body that Quarkus writes, and {@link SocketWriter} never sees. Over HTTP/1 the meter
   * sees it go by.
   */
  public void countDocument(RoutingContext routing) {
    if (isHttp2()) {
      int stream = request.streamId();
      connection.addToStream(stream, Footprint.DOCUMENT);
      routing.addBodyEndHandler(
          written ->
              execute(
                  () ->
                      connection.addToStream(
                          stream, response.bytesWritten() - Footprint.DOCUMENT)));
    }
  }

  /** Notes how to cancel the work that is being done for this client, in case it leaves. */
  public void setWork(@Nullable Runnable cancel) {
    cancelWork = ended ? null : cancel;
    if (ended && cancel != null) {
      cancel.run();
    }
  }

  /** Whether the bytes of the body are on the heap until the client has taken them. */
  public boolean writesFromHeap() {
    return isHttp2() || wantsWebSocket();
  }

  /** After this the response never ends, as far as Vert.x tells. */
  public Future<ServerWebSocket> upgrade() {
    return request.toWebSocket().onSuccess(opened -> connection().onClose(this::end));
  }

  /**
   * Prepares for a body of no stated length. Over HTTP/1.0 an ordinary close ends such a body, so
   * until {@link #endStream} any close is a reset, even the kernel's when the process dies.
   */
  public void beginStream() {
    response.setChunked(true);
    if (version == HttpVersion.HTTP_1_0) {
      connection().resetOnClose(true);
    }
  }

  /** Ends such a body in good order, after its last bytes. */
  public Future<Void> endStream(Buffer last) {
    if (version != HttpVersion.HTTP_1_0) {
      return response.end(last);
    }
    return response
        .write(last)
        .compose(
            written -> {
              connection().resetOnClose(false);
              // Vert.x would keep the connection for a client that asked it to.
              return response.end().onComplete(ended -> request.connection().close());
            });
  }

  /** Breaks the response off, so that the client cannot take what it has for the whole. */
  public void abort() {
    switch (version) {
      case HTTP_2 -> response.reset(Http2Error.CANCEL.code());
      case HTTP_1_1 -> connection().closeNow();
      case HTTP_1_0 -> connection().closeBeneathTls();
    }
  }

  Connection connection() {
    return connection;
  }
}
