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

  Responder(Outlet outlet, Workers workers) {
    this.outlet = outlet;
    this.workers = workers;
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
    HttpServerResponse response = begin(read, 200, etag, answer.remaining());
    Representation representation = read.question().representation();
    response.putHeader(HttpHeaders.CONTENT_TYPE, representation.contentType());
    answer.body().shape().warnings().forEach(exchange::warn);
    boolean pretty = read.query().pretty() && representation != Representation.TSV;
    boolean gzip =
        answer.length() >= GZIP_FROM_BYTES
            && acceptsGzip(exchange)
            && outlet.canSpare(Chunks.GZIP_BYTES);
    if (gzip) {
      response.putHeader(HttpHeaders.CONTENT_ENCODING, "gzip");
    }
    List<byte[]> pieces = pretty || gzip ? null : answer.pieces();
    if (exchange.isHead()) {
      if (pieces != null) {
        response.putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(answer.length()));
      }
      response.end();
    } else if (pieces != null
        && (answer.length() <= Outlet.CHUNK_BYTES || outlet.canSpare(answer.length()))) {
      outlet.write(exchange, pieces, (int) answer.length(), response::end);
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
                    chunk.length,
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
