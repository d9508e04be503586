package dev.kubeskim.response;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.cache.RequestCounts;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.query.Caveats;
import dev.kubeskim.transport.Exchange;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An exchange in Kubernetes' terms: it warns, fails with a {@code Status}, and is counted. */
public final class ApiExchange extends Exchange {
  static final CharSequence CHAIN = HttpHeaders.createOptimized(ChainHeader.NAME);

  private static final int MAX_WARNING_LENGTH = 512;

  private RequestCounts counts;
  private Verb verb = Verb.OTHER;
  private Supplier<Future<Void>> reauthorize = Future::succeededFuture;
  private @Nullable Runnable cacheHeaders;

  /** The staleness of each view that a read has kept while it waits for a worker. */
  List<Supplier<Duration>> keptViews = List.of();

  /** Null until they have been looked for. */
  @Nullable Caveats caveats;

  /** By {@link System#nanoTime}. It outlasts a fresh start. */
  @Nullable Long heldUntil;

  /** How many times in a row its reviews have been overtaken by new namespaces. */
  int rounds;

  boolean hasStartedOver;

  public ApiExchange(RoutingContext routing, RequestMetrics metrics) {
    super(routing);
    this.counts = metrics.unmatched;
  }

  /** The count of requests has no verb of its own for any write. */
  public void setVerb(Verb verb) {
    this.verb = verb.isRead() ? verb : Verb.OTHER;
  }

  /** Whether a cache has had this read before, and has given it up. */
  public boolean hasStartedOver() {
    return hasStartedOver;
  }

  /** Whether the client is another kube-skim. */
  public boolean isChained() {
    return header(CHAIN) != null;
  }

  public void setResource(CachedResource resource) {
    this.counts = resource.counters().requests;
  }

  /** Notes how to check the caller's right again, for a request that stays open. */
  public void setReauthorize(Supplier<Future<Void>> check) {
    this.reauthorize = check;
  }

  /** Fails with a {@link StatusException} if the caller has lost its right. */
  public Future<Void> reauthorize() {
    return reauthorize.get();
  }

  /** Notes how to say how the cache stands. Refusals say so too: a 404 can be out of date. */
  public void describeCacheBy(Runnable setHeaders) {
    this.cacheHeaders = setHeaders;
  }

  /** Sets the headers about the cache, if it is known and they have not been set. */
  public void describeCache() {
    if (cacheHeaders != null) {
      cacheHeaders.run();
      cacheHeaders = null;
    }
  }

  /** Adds a {@code Warning}, in which the text can be nothing but printable ASCII. */
  public void warn(String text) {
    StringBuilder header = new StringBuilder("299 - \"");
    for (int i = 0; i < Math.min(text.length(), MAX_WARNING_LENGTH); i++) {
      char c = text.charAt(i);
      header.append(c == '"' || c == '\\' ? "\\" : "").append(c < ' ' || c > '~' ? '?' : c);
    }
    response().headers().add("Warning", header.append('"').toString());
  }

  /** Sets the status, and counts the request. */
  public void begin(int code) {
    response().setStatusCode(code);
    count(code);
  }

  public void count(int code) {
    counts.increment(verb, code);
  }

  /** Runs a step of the request, and answers with a {@code Status} if it throws. */
  public void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  /** Runs a step once the future succeeds; answers with a {@code Status} if either fails. */
  public <T> void after(Future<T> future, Consumer<T> step) {
    future.onComplete(value -> attempt(() -> step.accept(value)), this::fail);
  }

  public void fail(Throwable failure) {
    StatusException status = StatusException.of(failure);
    HttpServerResponse response = response();
    if (response.closed() || response.ended()) {
      return;
    }
    if (response.headWritten()) {
      abort();
      return;
    }
    discardBody();
    // A caller who has lost its right is told nothing more about the cache.
    if (status.code() != 401 && status.code() != 403) {
      describeCache();
    }
    begin(status.code());
    response.headers().remove("ETag").remove("Content-Encoding").remove("Content-Length");
    setHeader(HttpHeaders.CONTENT_TYPE, "application/json");
    if (status.code() == 401) {
      setHeader("WWW-Authenticate", "Bearer");
    }
    if (status.code() == 405) {
      setHeader("Allow", "GET, HEAD");
    }
    if (status.isRetriable()) {
      setHeader("Retry-After", "1");
    }
    if (isHead()) {
      // Vert.x drops the body by itself only over HTTP/1.1.
      response.end();
    } else {
      response.end(Buffer.buffer(status.toJson()).appendByte((byte) '\n'));
    }
  }
}
