package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sends answers: a small one in one write, any other in chunks as the client takes them. */
final class Responder {
  private static final Pattern ACCEPTS_GZIP =
      Pattern.compile("(?i)(?:^|,)\\s*+gzip\\s*+(?:$|,|;(?!\\s*+q=0(?:\\.0*+)?\\s*+(?:,|$)))");
  private static final CharSequence VARY = HttpHeaders.createOptimized("Accept, Accept-Encoding");

  private static final CharSequence ETAG = HttpHeaders.createOptimized("ETag");

  private static final int UNKNOWN_LENGTH = -1;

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
    boolean pretty =
        read.query().pretty() && read.question().representation() != Representation.TSV;
    boolean gzip = acceptsGzip(exchange) && answer.isLong() && outlet.canSpare(Chunks.GZIP_BYTES);
    Sending sending = new Sending(read, answer, etag, gzip);
    List<byte[]> pieces = answer.pieces();
    if (pretty) {
      sending.inChunks(true);
    } else if (!sending.fromCache()) {
      if (pieces == null || gzip) {
        sending.inChunks(false);
      } else {
        sending.joining(pieces);
      }
    }
  }

  /** The three ways for the body of a 200 to go out, of which one is taken. */
  private final class Sending {
    private final Read read;
    private final Answer answer;
    private final @Nullable String etag;
    private final boolean gzip;

    Sending(Read read, Answer answer, @Nullable String etag, boolean gzip) {
      this.read = read;
      this.answer = answer;
      this.etag = etag;
      this.gzip = gzip;
    }

    /** Sends what the cache of answers has joined, and says whether it could. */
    boolean fromCache() {
      JoinedItems items = answer.joined();
      ByteBuf shared = items != null && outlet.canTakeAtOnce(items.length()) ? items.share() : null;
      if (items == null || shared == null) {
        return false;
      }
      byte[] head = answer.body().shape().head(answer.body().meta());
      if (gzip) {
        read.after(Gzip.of(head, items, shared, workers, read.exchange().context()), this::joining);
        return true;
      }
      try {
        if (beginBody(head.length + items.length())) {
          HttpServerResponse response = read.exchange().response();
          response.write(Buffer.buffer(head));
          outlet.write(read.exchange(), shared.retain(), response::end);
        }
      } finally {
        shared.release();
      }
      return true;
    }

    void joining(List<byte[]> pieces) {
      int length = Outlet.length(pieces);
      if (!outlet.canTakeAtOnce(length)) {
        inChunks(false);
      } else if (beginBody(length)) {
        outlet.write(read.exchange(), pieces, read.exchange().response()::end);
      }
    }

    void inChunks(boolean pretty) {
      if (beginBody(UNKNOWN_LENGTH)) {
        stream(read.exchange(), new Chunks(answer.body(), pretty, gzip), gzip);
      }
    }

    /** Sets the headers, and says whether a body is to follow, as it is for all but a HEAD. */
    private boolean beginBody(int length) {
      Exchange exchange = read.exchange();
      begin(read, 200, etag, answer.remaining());
      exchange.setHeader(HttpHeaders.CONTENT_TYPE, read.question().representation().contentType());
      answer.body().shape().warnings().forEach(exchange::warn);
      if (gzip) {
        exchange.setHeader(HttpHeaders.CONTENT_ENCODING, "gzip");
      }
      if (length != UNKNOWN_LENGTH) {
        exchange.setHeader(HttpHeaders.CONTENT_LENGTH, Integer.toString(length));
      }
      if (exchange.isHead()) {
        exchange.response().end();
      }
      return !exchange.isHead();
    }
  }

  void notModified(Read read, String etag, @Nullable Long remaining) {
    begin(read, 304, etag, remaining);
    read.exchange().response().end();
  }

  private static void begin(Read read, int code, @Nullable String etag, @Nullable Long remaining) {
    read.checkFreshness();
    read.describeCache();
    Exchange exchange = read.exchange();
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
                    exchange, chunk, chunks.isFinished() ? response::end : response::write))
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
