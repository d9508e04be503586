package dev.kubeskim.forward;

import static java.util.Objects.requireNonNullElseGet;

import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.transport.Valve;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes the apiserver's answer on, as fast as the client takes it. It makes one write at a time,
 * and joins what arrives meanwhile. Unlike a plain pipe, it counts what waits, and lets a client
 * that stalls be cut off.
 */
final class ResponseRelay {
  /** With more than this waiting for the client, the apiserver's connection is not read. */
  private static final int WAITING_BYTES = BufferLimit.CHUNK_BYTES;

  private final Forwarder forwarder;
  private final ApiExchange exchange;
  private final HttpClientResponse response;
  private final Valve valve;
  private @Nullable Buffer waiting;
  private Reservation waitingMemory = () -> {};
  private int mayWait = WAITING_BYTES;
  private Runnable onArrival = () -> {};
  private @Nullable Outlet outlet;
  private boolean hasStarted;
  private boolean isWriting;
  private boolean isInLine;
  private boolean hasHeard = true;
  private boolean isReceived;
  private boolean endsAfterLine;
  private boolean isClosed;

  /** Nothing is sent until {@link #start}. */
  ResponseRelay(
      Forwarder forwarder,
      ApiExchange exchange,
      HttpClientResponse response,
      Consumer<Throwable> onBreak) {
    this.forwarder = forwarder;
    this.exchange = exchange;
    this.response = response;
    this.valve = new Valve(response.request().connection());
    // Vert.x would go on after a handler that throws, and the answer would lack that piece.
    response
        .handler(piece -> exchange.attempt(() -> arrived(piece)))
        .exceptionHandler(onBreak::accept);
    response.endHandler(
        end -> {
          valve.setOpen(true);
          isReceived = true;
          onArrival.run();
          pump();
        });
  }

  boolean isPlainJson() {
    return Headers.isJson(response.headers().get(HttpHeaders.CONTENT_TYPE))
        && !response.headers().contains(HttpHeaders.CONTENT_ENCODING);
  }

  /** The whole body, before any of it is sent. Fails if it is longer, or memory is short. */
  Future<Buffer> peek(int limit) {
    Promise<Buffer> whole = Promise.promise();
    mayWait = limit;
    onArrival =
        () -> {
          if (isReceived) {
            whole.tryComplete(requireNonNullElseGet(waiting, Buffer::buffer));
          } else if (isFull() || !forwarder.memory().hasRoom(ClientMemory.Use.LONG, 0)) {
            whole.tryFail("there is no room for the answer");
          }
        };
    return whole.future();
  }

  /** Sends the head, and then the body. */
  void start() {
    if (isClosed) {
      return;
    }
    mayWait = WAITING_BYTES;
    onArrival = () -> {};
    boolean upgrades = exchange.wantsWebSocket() && response.statusCode() == 200;
    if (upgrades && !isPlainJson()) {
      throw new StatusException(406, "NotAcceptable", "a watch over a WebSocket must accept JSON");
    }
    hasStarted = true;
    Headers.passResponse(response.headers(), exchange.response().headers());
    Future<Outlet> opening =
        upgrades
            ? Outlet.overWebSocket(exchange)
            : Future.succeededFuture(Outlet.overHttp(exchange, response.statusCode()));
    opening.onComplete(
        opened -> {
          outlet = opened;
          pump();
        },
        failure -> exchange.fail(StatusException.badRequest("the WebSocket handshake failed")));
  }

  private void arrived(Buffer piece) {
    if (isClosed || piece.length() == 0) {
      return;
    }
    hasHeard = true;
    boolean lags = waiting != null && isWriting;
    // A piece may be a slice of a much larger buffer, and so is not kept.
    setWaiting((waiting == null ? Buffer.buffer(piece.length()) : waiting).appendBuffer(piece));
    onArrival.run();
    pump();
    // The apiserver's bytes come unasked, so a crowd that lags cannot wait for the shedder's turn.
    if (isWriting
        && (!forwarder.memory().hasRoom(ClientMemory.Use.SHORT, 0)
            || (lags && forwarder.buffers().isFullForWatchers(true)))) {
      forwarder.memory().countShed();
      exchange.abort();
    }
  }

  /** Makes the next write or ends the response, if it can, and reads on if there is room. */
  private void pump() {
    if (isClosed) {
      return;
    }
    Outlet open = outlet;
    if (open != null && !isWriting) {
      if ((isReceived && waiting == null) || (endsAfterLine && !isInLine)) {
        close();
        forwarder.socket().track(exchange, 0, open::end);
        return;
      }
      if (waiting != null) {
        write(open, waiting);
      }
    }
    if (!isReceived && !isClosed) {
      valve.setOpen(!isFull());
    }
  }

  private void write(Outlet open, Buffer bytes) {
    setWaiting(null);
    // Only JSON shows where an event ends. A client of any other format can tell a part of one.
    isInLine = isPlainJson() && bytes.getByte(bytes.length() - 1) != '\n';
    isWriting = true;
    forwarder
        .socket()
        .track(exchange, bytes.length(), () -> open.write(bytes))
        .onSuccess(
            taken -> {
              isWriting = false;
              pump();
            });
  }

  private void setWaiting(@Nullable Buffer bytes) {
    waiting = bytes;
    waitingMemory.release();
    // A buffer that grows doubles.
    waitingMemory = forwarder.buffers().reserve(bytes == null ? 0 : 2L * bytes.length());
  }

  private boolean isFull() {
    return waiting != null && waiting.length() > mayWait;
  }

  /** Whether it has been reading since the last call, and yet nothing has come. */
  boolean wasStarved() {
    boolean starved = !hasHeard && !isReceived && !isFull();
    hasHeard = false;
    return starved;
  }

  boolean hasStarted() {
    return hasStarted;
  }

  /** Whether the whole answer has come from the apiserver. */
  boolean isReceived() {
    return isReceived;
  }

  /** Ends a watch in good order, once what has been sent ends with an event. */
  void endBetweenEvents() {
    endsAfterLine = true;
    pump();
  }

  /** Sends no more. */
  void close() {
    isClosed = true;
    setWaiting(null);
  }
}
