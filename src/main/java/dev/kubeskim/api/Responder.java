package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sends answers: a small one in one write, any other in chunks as the client takes them. */
final class Responder {
  /** Lists from this size up are compressed for clients that accept it, as on the apiserver. */
  private static final int GZIP_FROM_BYTES = 128 << 10;

  private static final Pattern ACCEPTS_GZIP =
      Pattern.compile("(?i)(?:^|,)\\s*+gzip\\s*+(?:$|,|;(?!\\s*+q=0(?:\\.0*+)?\\s*+(?:,|$)))");
  private static final CharSequence VARY = HttpHeaders.createOptimized("Accept, Accept-Encoding");

  private final Outlet outlet;
  private final Workers workers;
  private final GzipCache gzipCache;

  Responder(Outlet outlet, Workers workers) {
    this.outlet = outlet;
    this.workers = workers;
    this.gzipCache = new GzipCache(workers);
  }

  void send(Read read, Answer answer) {
    Exchange exchange = read.exchange();
    // The last page of a longer answer is not the answer.
    String etag = read.query().continueToken().isEmpty() ? answer.etag() : null;
    if (Answer.names(exchange.ifNoneMatch(), etag)) {
      notModified(read, requireNonNull(etag), answer.remaining());
      return;
    }
    outlet.checkRoom();
    boolean pretty =
        read.query().pretty() && read.question().representation() != Representation.TSV;
    boolean gzip =
        answer.length() >= GZIP_FROM_BYTES
            && acceptsGzip(exchange)
            && outlet.canSpare(Chunks.GZIP_BYTES);
    List<byte[]> pieces = pretty ? null : answer.pieces();
    if (gzip && pieces != null && etag != null) {
      gzipCache
          .gzip(exchange.context(), etag, pieces)
          .onComplete(
              gzipped -> read.attempt(() -> send(read, answer, etag, gzipped, false, true)),
              read::fail);
    } else {
      send(read, answer, etag, gzip ? null : pieces, pretty, gzip);
    }
  }

  /** Sends the finished pieces if there are any and they can be spared, or else makes chunks. */
  private void send(
      Read read,
      Answer answer,
      @Nullable String etag,
      @Nullable List<byte[]> pieces,
      boolean pretty,
      boolean gzip) {
    Exchange exchange = read.exchange();
    HttpServerResponse response = begin(read, 200, etag, answer.remaining());
    response.putHeader(HttpHeaders.CONTENT_TYPE, read.question().representation().contentType());
    answer.body().shape().warnings().forEach(exchange::warn);
    if (gzip) {
      response.putHeader(HttpHeaders.CONTENT_ENCODING, "gzip");
    }
    int length = pieces == null ? 0 : Outlet.length(pieces);
    if (exchange.isHead()) {
      if (pieces != null) {
        response.putHeader(HttpHeaders.CONTENT_LENGTH, Integer.toString(length));
      }
      response.end();
    } else if (pieces != null && (length <= Outlet.CHUNK_BYTES || outlet.canSpare(length))) {
      outlet.write(exchange, pieces, response::end);
    } else {
      stream(exchange, new Chunks(answer.body(), pretty, gzip), gzip);
    }
  }

  void notModified(Read read, String etag, @Nullable Long remaining) {
    begin(read, 304, etag, remaining).end();
  }

  private static HttpServerResponse begin(
      Read read, int code, @Nullable String etag, @Nullable Long remaining) {
    read.checkFreshness();
    read.describeCache();
    read.exchange().begin(code);
    HttpServerResponse response = read.exchange().response().putHeader(HttpHeaders.VARY, VARY);
    if (etag != null) {
      response.putHeader("ETag", etag);
    }
    if (remaining != null) {
      response.putHeader("Skim-Remaining", remaining.toString());
    }
    return response;
  }

  private static boolean acceptsGzip(Exchange exchange) {
    String accepted = exchange.request().getHeader(HttpHeaders.ACCEPT_ENCODING);
    return accepted != null && ACCEPTS_GZIP.matcher(accepted).find();
  }

  private void stream(Exchange exchange, Chunks chunks, boolean gzip) {
    int held = Outlet.CHUNK_BYTES + (gzip ? Chunks.GZIP_BYTES : 0);
    outlet.hold(held);
    exchange.response().setChunked(true);
    sendNext(
        exchange,
        chunks,
        () -> {
          chunks.close();
          outlet.hold(-held);
        });
  }

  private void sendNext(Exchange exchange, Chunks chunks, Runnable release) {
    HttpServerResponse response = exchange.response();
    workers
        .run(exchange.context(), chunks::next)
        .onFailure(exchange::fail)
        .compose(
            chunk ->
                outlet.write(
                    exchange,
                    List.of(chunk),
                    chunks.isFinished() ? response::end : response::write))
        .onComplete(
            written -> {
              if (written.failed() || chunks.isFinished()) {
                release.run();
              } else {
                sendNext(exchange, chunks, release);
              }
            });
  }
}
