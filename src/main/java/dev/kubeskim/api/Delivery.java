package dev.kubeskim.api;

import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The body of one answer on its way to one client, by the cheapest way that is open: as the cache
 * has joined it, joined for this client, or in chunks as the client takes them.
 *
 * @param setHeaders run just before the first byte, so that the staleness is that of the moment
 */
record Delivery(
    Exchange exchange,
    Answer answer,
    boolean gzip,
    Runnable setHeaders,
    Outlet outlet,
    Workers workers) {
  void start(boolean pretty) {
    JoinedItems items = answer.joined();
    List<byte[]> pieces = answer.pieces();
    ByteBuf shared =
        items != null && !pretty && (gzip || fitsOneWrite(items.length())) ? items.share() : null;
    if (items != null && shared != null) {
      try {
        fromCache(items, shared);
      } finally {
        shared.release();
      }
    } else if (pieces == null || pretty) {
      inChunks(pretty);
    } else if (gzip) {
      exchange.after(onWorker(answer.piecesLength(), () -> Gzip.of(pieces)), this::compressed);
    } else {
      joining(pieces);
    }
  }

  private void fromCache(JoinedItems items, ByteBuf shared) {
    byte[] head = answer.body().shape().head(answer.body().meta());
    if (gzip) {
      long held = (long) items.length() + answer.piecesLength();
      shared.retain();
      exchange.after(
          items
              .deflated(
                  exchange.context(), () -> onWorker(held, () -> Gzip.deflate(shared.nioBuffer())))
              .map(blocks -> Gzip.stream(head, shared.nioBuffer(), blocks))
              .andThen(result -> shared.release()),
          this::compressed);
    } else if (begin(head.length + items.length())) {
      exchange.response().write(Buffer.buffer(head));
      outlet.write(exchange, shared, exchange.response()::end);
    }
  }

  /** While the answer waits for a worker, the outlet counts what that keeps in memory. */
  private <T> Future<T> onWorker(long held, Supplier<T> compress) {
    outlet.hold(held);
    return workers.admit(exchange.context(), compress).andThen(result -> outlet.hold(-held));
  }

  /** Room is looked for anew, since a crowd may have waited together for one compression. */
  private void compressed(List<byte[]> pieces) {
    outlet.checkRoom();
    if (fitsOneWrite(Outlet.length(pieces)) || outlet.canSpare(Chunks.GZIP_BYTES)) {
      joining(pieces);
    } else {
      new Delivery(exchange, answer, /* gzip= */ false, setHeaders, outlet, workers)
          .inChunks(false);
    }
  }

  private void joining(List<byte[]> pieces) {
    int length = Outlet.length(pieces);
    if (!fitsOneWrite(length)) {
      inChunks(false);
    } else if (begin(length)) {
      outlet.write(exchange, pieces, exchange.response()::end);
    }
  }

  private void inChunks(boolean pretty) {
    boolean tellsLength =
        exchange.isHead() && !pretty && !gzip && answer.length() != Answer.UNMEASURED;
    if (begin(tellsLength ? answer.length() : null)) {
      ChunkedResponse.start(exchange, new Chunks(answer.body(), pretty, gzip), outlet, workers);
    }
  }

  private boolean fitsOneWrite(int length) {
    return length <= Outlet.CHUNK_BYTES || exchange.isHead() || outlet.canSpare(length);
  }

  /** Sets the headers, and says whether a body is to follow, as it is for all but a HEAD. */
  private boolean begin(@Nullable Integer length) {
    setHeaders.run();
    if (gzip) {
      exchange.setHeader(HttpHeaders.CONTENT_ENCODING, "gzip");
    }
    if (length != null) {
      exchange.setHeader(HttpHeaders.CONTENT_LENGTH, length.toString());
    }
    if (exchange.isHead()) {
      exchange.response().end();
    }
    return !exchange.isHead();
  }
}
