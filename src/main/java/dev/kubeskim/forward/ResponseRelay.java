package dev.kubeskim.forward;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.response.ApiExchange;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes the apiserver's answer on, as fast as the client takes it. Unlike a plain pipe, it counts
 * what waits, and lets a client that stalls be cut off.
 */
final class ResponseRelay {
  /** With more than this waiting for the client, the apiserver's answer is paused. */
  private static final int UNSENT_BYTES = 2 * BufferLimit.CHUNK_BYTES;

  /** What Vert.x and TLS still take in of an answer that is paused. */
  private static final int READ_AHEAD_BYTES = 112 << 10;

  /** Above the largest object that the apiserver stores. */
  private static final int MOST_GATHERED_BYTES = 4 << 20;

  private final Forwarder forwarder;
  private final ApiExchange exchange;
  private final HttpClientResponse response;
  private final List<Buffer> gathered = new ArrayList<>(0);
  private final List<Reservation> reserved = new ArrayList<>(0);
  private Runnable onReceived = () -> {};
  private @Nullable Outlet outlet;
  private @Nullable Reservation readAhead;
  private long gatheredBytes;
  private long unsent;
  private boolean isReceived;
  private boolean isInLine;
  private boolean isClosed;

  /** The body stays paused until {@link #gather} or {@link #start}. */
  ResponseRelay(
      Forwarder forwarder,
      ApiExchange exchange,
      HttpClientResponse response,
      Consumer<Throwable> onBreak) {
    this.forwarder = forwarder;
    this.exchange = exchange;
    this.response = response.pause();
    response.endHandler(
        end -> {
          isReceived = true;
          onReceived.run();
        });
    response.exceptionHandler(
        failure -> {
          if (!isClosed) {
            onBreak.accept(failure);
          }
        });
  }

  boolean isPlainJson() {
    return Headers.isJson(response.headers().get(HttpHeaders.CONTENT_TYPE))
        && !response.headers().contains(HttpHeaders.CONTENT_ENCODING);
  }

  /** Reads the body and sends nothing yet. Gives no pieces if there is no room for all of them. */
  Future<List<Buffer>> gather() {
    Promise<List<Buffer>> whole = Promise.promise();
    onReceived = () -> whole.tryComplete(List.copyOf(gathered));
    response.handler(
        piece -> {
          gathered.add(piece);
          gatheredBytes += piece.length();
          // Whoever parses it makes two more copies.
          reserved.add(forwarder.buffers().reserve(3L * piece.length()));
          if (gatheredBytes > MOST_GATHERED_BYTES
              || !forwarder.memory().hasRoom(ClientMemory.Use.LONG, 0)) {
            response.pause();
            whole.tryComplete(List.of());
          }
        });
    response.resume();
    return whole.future();
  }

  /** Sends the head, whatever has been gathered, and then the rest. */
  void start() {
    if (isClosed) {
      return;
    }
    boolean upgrades = exchange.wantsWebSocket() && response.statusCode() == 200;
    if (upgrades && !isPlainJson()) {
      throw new StatusException(406, "NotAcceptable", "a watch over a WebSocket must accept JSON");
    }
    Headers.passResponse(response.headers(), exchange.response().headers());
    if (upgrades) {
      Outlet.overWebSocket(exchange)
          .onComplete(
              this::flow,
              failure ->
                  exchange.fail(StatusException.badRequest("the WebSocket handshake failed")));
    } else {
      flow(Outlet.overHttp(exchange, response.statusCode()));
    }
  }

  private void flow(Outlet opened) {
    outlet = opened;
    List<Buffer> first = List.copyOf(gathered);
    releaseGathered();
    first.forEach(this::send);
    if (isClosed) {
      return;
    }
    onReceived = this::end;
    if (isReceived) {
      end();
    } else {
      response.handler(this::send);
      resumeIfTaken();
    }
  }

  private void send(Buffer piece) {
    int length = piece.length();
    if (isClosed || length == 0) {
      return;
    }
    isInLine = piece.getByte(length - 1) != '\n';
    Future<Void> written =
        forwarder.socket().track(exchange, length, () -> requireNonNull(outlet).write(piece));
    if (written.isComplete()) {
      return;
    }
    boolean lags = unsent > 0;
    unsent += length;
    written.onComplete(
        taken -> {
          unsent -= length;
          resumeIfTaken();
        });
    if (unsent > UNSENT_BYTES && readAhead == null && !isReceived) {
      response.pause();
      readAhead = forwarder.buffers().reserve(READ_AHEAD_BYTES);
    }
    // The apiserver's bytes come unasked, so a crowd that lags cannot wait for the shedder's turn.
    if (!forwarder.memory().hasRoom(ClientMemory.Use.SHORT, 0)
        || (lags && !isReceived && forwarder.buffers().isFullForWatchers(true))) {
      forwarder.memory().countShed();
      exchange.abort();
    }
  }

  private void resumeIfTaken() {
    if (!isClosed && (unsent == 0 || readAhead == null)) {
      releaseReadAhead();
      response.resume();
    }
  }

  private void end() {
    if (!isClosed) {
      forwarder.socket().track(exchange, 0, requireNonNull(outlet)::end);
    }
  }

  /** Ends a watch in good order, unless it has not begun or is known to be within an event. */
  boolean endBetweenEvents() {
    boolean ends = outlet != null && !(isInLine && isPlainJson());
    if (ends) {
      end();
    }
    return ends;
  }

  /** Sends no more, and then says whether the whole answer has come from the apiserver. */
  void close(Consumer<Boolean> then) {
    isClosed = true;
    releaseGathered();
    releaseReadAhead();
    if (isReceived) {
      then.accept(true);
    } else {
      // Its end may be among what has been read ahead.
      onReceived = () -> {};
      response.handler(null).resume();
      exchange.execute(() -> then.accept(isReceived));
    }
  }

  private void releaseGathered() {
    gathered.clear();
    reserved.forEach(Reservation::release);
    reserved.clear();
  }

  private void releaseReadAhead() {
    if (readAhead != null) {
      readAhead.release();
      readAhead = null;
    }
  }
}
