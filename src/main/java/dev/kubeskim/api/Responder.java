package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;

import io.vertx.core.http.HttpHeaders;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides how an answer is sent, as a 304 or in which encoding, and sets the headers. */
final class Responder {
  private static final Pattern ACCEPTS_GZIP =
      Pattern.compile("(?i)(?:^|,)\\s*+gzip\\s*+(?:$|,|;(?!\\s*+q=0(?:\\.0*+)?\\s*+(?:,|$)))");
  private static final CharSequence VARY = HttpHeaders.createOptimized("Accept, Accept-Encoding");
  private static final CharSequence ETAG = HttpHeaders.createOptimized("ETag");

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
    Representation representation = read.question().representation();
    boolean gzip = acceptsGzip(exchange) && answer.isLong() && outlet.canSpare(Chunks.GZIP_BYTES);
    Runnable setHeaders =
        () -> {
          begin(read, 200, etag, answer.remaining());
          exchange.setHeader(HttpHeaders.CONTENT_TYPE, representation.contentType());
          answer.body().shape().warnings().forEach(exchange::warn);
        };
    new Delivery(exchange, answer, gzip, setHeaders, outlet, workers)
        .start(read.query().pretty() && representation != Representation.TSV);
  }

  void notModified(Read read, String etag, @Nullable Long remaining) {
    begin(read, 304, etag, remaining);
    read.exchange().response().end();
  }

  private static void begin(Read read, int code, @Nullable String etag, @Nullable Long remaining) {
    read.checkFreshness();
    Exchange exchange = read.exchange();
    exchange.describeCache();
    exchange.begin(code);
    exchange.setHeader(HttpHeaders.VARY, VARY);
    if (etag != null) {
      exchange.setHeader(ETAG, etag);
    }
    if (remaining != null) {
      exchange.setHeader("Skim-Remaining", remaining.toString());
    }
  }

  private static boolean acceptsGzip(Exchange exchange) {
    String accepted = exchange.header(HttpHeaders.ACCEPT_ENCODING);
    return accepted != null && ACCEPTS_GZIP.matcher(accepted).find();
  }
}
