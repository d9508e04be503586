package dev.kubeskim.response;

import dev.kubeskim.encode.ChunkEncoder;
import dev.kubeskim.encode.Gzip;
import dev.kubeskim.encode.JoinedItems;
import dev.kubeskim.json.Json;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.query.Result;
import dev.kubeskim.query.SlowReaders;
import dev.kubeskim.query.Summary;
import dev.kubeskim.transport.Exchange;
import dev.kubeskim.transport.SendQueues;
import dev.kubeskim.transport.SocketWriter;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Sends a result: as a 304, or by the cheapest way that is open. That is as the response cache has
 * joined it, or joined for this client, or in chunks as the client takes them.
 */
@Singleton
public record ResponseWriter(
    BufferLimit buffers, SocketWriter socket, Workers workers, SlowReaders slowReaders) {
  private static final Pattern ACCEPTS_GZIP =
      Pattern.compile("(?i)(?:^|,)\\s*+gzip\\s*+(?:$|,|;(?!\\s*+q=0(?:\\.0*+)?\\s*+(?:,|$)))");
  private static final CharSequence VARY = HttpHeaders.createOptimized("Accept, Accept-Encoding");
  private static final CharSequence ETAG = HttpHeaders.createOptimized("ETag");
  private static final CharSequence TOTAL = HttpHeaders.createOptimized("Skim-Total");

  public void send(ReadExchange read, Result result) {
    if (result.summary().isNamedBy(read.ifNoneMatch())) {
      notModified(read, result.summary());
      return;
    }
    buffers.checkRoom(isPretty(read) ? Result.UNMEASURED : result.knownLength());
    ApiExchange exchange = read.exchange();
    boolean gzip =
        result.isLong() && acceptsGzip(exchange) && buffers.canSpare(ChunkEncoder.GZIP_BYTES);
    if (!isPretty(read) && sendFromCache(read, result, gzip)) {
      return;
    }
    List<byte[]> pieces = result.pieces();
    if (pieces == null || isPretty(read)) {
      sendInChunks(read, result, gzip);
    } else if (gzip) {
      Future<List<byte[]>> compressed = onWorker(read, result.length(), () -> Gzip.of(pieces));
      exchange.after(compressed, made -> sendCompressed(read, result, made));
    } else {
      sendJoined(read, result, pieces, false);
    }
  }

  public void notModified(ReadExchange read, Summary summary) {
    begin(read, 304, summary);
    read.exchange().response().end();
  }

  /** Says false if the cache does not have the items, or there is no room for so long a write. */
  private boolean sendFromCache(ReadExchange read, Result result, boolean gzip) {
    JoinedItems items = result.joined();
    ByteBuf shared =
        items != null && (gzip || fitsOneWrite(read, items.length())) ? items.share() : null;
    if (items == null || shared == null) {
      return false;
    }
    try {
      ApiExchange exchange = read.exchange();
      byte[] head = result.body().encoder().head(result.body().meta());
      if (gzip) {
        long held = (long) items.length() + result.piecesLength();
        shared.retain();
        // Not Vert.x's future, which would keep this request, and so its snapshot, in the cache.
        Supplier<byte[]> deflate = () -> Gzip.deflate(shared.nioBuffer());
        var deflated = items.deflated(() -> onWorker(read, held, deflate).toCompletionStage());
        Future<List<byte[]>> compressed =
            exchange.onEventLoop(deflated).map(rest -> Gzip.stream(head, shared.nioBuffer(), rest));
        compressed.onComplete(done -> shared.release());
        exchange.after(compressed, made -> sendCompressed(read, result, made));
      } else if (beginBody(read, result, false, head.length + items.length())) {
        prepareSocket(exchange, items.length());
        exchange.response().write(Buffer.buffer(head));
        socket.endWithShared(exchange, shared);
      }
    } finally {
      shared.release();
    }
    return true;
  }

  /** What waits for a worker stays in memory meanwhile, and so is counted. */
  private <T> Future<T> onWorker(ReadExchange read, long heldBytes, Supplier<T> compress) {
    Reservation held = buffers.reserve(heldBytes);
    return workers.runShared(read.exchange(), compress).andThen(done -> held.release());
  }

  /** Room is looked for anew, since a crowd may have waited together for one compression. */
  private void sendCompressed(ReadExchange read, Result result, List<byte[]> pieces) {
    buffers.checkRoom();
    if (fitsOneWrite(read, Json.length(pieces)) || buffers.canSpare(ChunkEncoder.GZIP_BYTES)) {
      sendJoined(read, result, pieces, true);
    } else {
      sendInChunks(read, result, false);
    }
  }

  private void sendJoined(ReadExchange read, Result result, List<byte[]> pieces, boolean gzip) {
    int length = Json.length(pieces);
    if (!fitsOneWrite(read, length)) {
      sendInChunks(read, result, gzip);
    } else if (beginBody(read, result, gzip, length)) {
      prepareSocket(read.exchange(), length);
      socket.write(read.exchange(), pieces, read.exchange().response()::end);
    }
  }

  private void prepareSocket(Exchange exchange, int length) {
    if (length >= SendQueues.LONG_WRITE_BYTES && socket.beginLongAnswer(exchange)) {
      socket.tryLongQueue(exchange);
    }
  }

  private void sendInChunks(ReadExchange read, Result result, boolean gzip) {
    boolean pretty = isPretty(read);
    boolean tellsLength =
        read.exchange().isHead() && !pretty && !gzip && result.length() != Result.UNMEASURED;
    if (beginBody(read, result, gzip, tellsLength ? result.length() : null)) {
      new ChunkedResponse(this, read.exchange())
          .start(result.body(), result.firstChunk(), pretty, gzip);
    }
  }

  private boolean fitsOneWrite(ReadExchange read, int length) {
    return read.exchange().isHead() || buffers.canSpare(length);
  }

  /** Sets the headers, and says whether a body is to follow, as it is for all but a HEAD. */
  private static boolean beginBody(
      ReadExchange read, Result result, boolean gzip, @Nullable Integer length) {
    ApiExchange exchange = read.exchange();
    begin(read, 200, result.summary());
    exchange.setHeader(HttpHeaders.CONTENT_TYPE, read.query().format().contentType());
    result.body().encoder().warnings().forEach(exchange::warn);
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

  /** This comes just before the first byte, so that the staleness is that of the moment. */
  private static void begin(ReadExchange read, int code, Summary summary) {
    read.checkFreshness();
    read.checkUpstream();
    ApiExchange exchange = read.exchange();
    exchange.describeCache();
    exchange.begin(code);
    exchange.setHeader(HttpHeaders.VARY, VARY);
    if (summary.etag() != null) {
      exchange.setHeader(ETAG, summary.etag());
    }
    if (summary.total() != null) {
      exchange.setHeader(TOTAL, summary.total().toString());
    }
    if (summary.remaining() != null) {
      exchange.setHeader("Skim-Remaining", summary.remaining().toString());
    }
  }

  private static boolean isPretty(ReadExchange read) {
    return read.options().pretty() && !read.query().format().isText();
  }

  private static boolean acceptsGzip(Exchange exchange) {
    String accepted = exchange.header(HttpHeaders.ACCEPT_ENCODING);
    return accepted != null && ACCEPTS_GZIP.matcher(accepted).find();
  }
}
