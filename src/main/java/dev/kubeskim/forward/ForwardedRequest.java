package dev.kubeskim.forward;

import dev.kubeskim.client.ProxyClient;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.handler.OpenRequests;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.Target;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.transport.RequestBody;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way to the apiserver, until its answer has been passed on. It runs on the
 * request's event loop. Whenever the client's exchange ends, the request to the apiserver does too.
 */
final class ForwardedRequest implements OpenRequests.Client {
  /** About what a connection to the apiserver takes of the heap, with its TLS and its request. */
  private static final int CONNECTION_BYTES = 24 << 10;

  /** What waits to be written to the apiserver before the client's body is paused. */
  private static final int UNSENT_BYTES = 96 << 10;

  /** The apiserver gives up by itself after 60 s, and says why. */
  private static final Duration PATIENCE = Duration.ofSeconds(70);

  /** Clients wait 32 s for discovery, and our own must reach them well before that. */
  private static final Duration PATIENCE_FOR_DISCOVERY = Duration.ofSeconds(5);

  private final Forwarder forwarder;
  private final ApiExchange exchange;
  private final Route.Apiserver route;
  private final Target target;
  private final Consumer<Route> follow;
  private final Promise<Void> done = Promise.promise();
  private final @Nullable OwnWrite write;
  private @Nullable HttpClientRequest outgoing;
  private @Nullable ResponseRelay relay;
  private boolean isSent;

  ForwardedRequest(
      Forwarder forwarder, ApiExchange exchange, Route.Apiserver route, Consumer<Route> follow) {
    this.forwarder = forwarder;
    this.exchange = exchange;
    this.route = route;
    this.target = route.target();
    this.follow = follow;
    this.write = OwnWrite.of(forwarder.catalog(), target);
  }

  void send(ProxyClient client) {
    exchange.alsoOnEnd(this::disconnected);
    reserveMemory();
    if (target.isLasting()) {
      // The apiserver decides how long its own watches last.
      exchange.setReauthorize(Future::succeededFuture);
      OpenRequests.Lease lease =
          forwarder.open().open(exchange, this, forwarder.counts().streams());
      done.future().onComplete(ended -> lease.closeAnd(() -> {}));
    }
    client
        .open(exchange.context(), target.uri(), target.isLasting(), done.future())
        .onComplete(opened -> exchange.attempt(() -> send(opened)), this::unanswered);
  }

  private void reserveMemory() {
    long length = target.verb().isRead() ? 0 : bodyLength();
    long bytes = CONNECTION_BYTES + (length < 0 ? UNSENT_BYTES : Math.min(length, UNSENT_BYTES));
    ClientMemory.Use use = target.isLasting() ? ClientMemory.Use.LASTING : ClientMemory.Use.LONG;
    Reservation reserved = forwarder.memory().reserveIfRoom(use, bytes);
    if (reserved == null) {
      throw forwarder.memory().overLimit();
    }
    done.future().onComplete(ended -> reserved.release());
  }

  /** Negative if the body has no stated length. */
  private long bodyLength() {
    String stated = exchange.header(HttpHeaders.CONTENT_LENGTH);
    if (stated != null) {
      return Long.parseLong(stated);
    }
    return exchange.isHttp2() || exchange.header(HttpHeaders.TRANSFER_ENCODING) != null ? -1 : 0;
  }

  private void send(HttpClientRequest opened) {
    // Its failures reach us through its response. Without a handler Vert.x would log them too.
    opened.exceptionHandler(failure -> {});
    if (done.future().isComplete()) {
      opened.reset();
      return;
    }
    outgoing = opened;
    MultiMap headers = opened.setMethod(target.method()).headers();
    try {
      Headers.passRequest(exchange.request().headers(), headers);
    } catch (IllegalArgumentException e) {
      throw StatusException.badRequest("a header has a character that HTTP/1.1 cannot carry");
    }
    headers.set("X-Forwarded-For", exchange.request().remoteAddress().hostAddress());
    if (write != null || exchange.wantsWebSocket()) {
      Headers.preferJson(headers);
    }
    opened.idleTimeout(patience().toMillis());
    opened.response().onComplete(head -> exchange.attempt(() -> answered(head)), this::unanswered);
    isSent = true;
    if (target.verb().isRead()) {
      opened.end();
    } else {
      sendBody(opened);
    }
  }

  private Duration patience() {
    return route.inOutage() instanceof Route.Document ? PATIENCE_FOR_DISCOVERY : PATIENCE;
  }

  private void sendBody(HttpClientRequest opened) {
    long length = bodyLength();
    if (length < 0) {
      opened.setChunked(true);
    } else {
      opened.putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(length));
    }
    if ("100-continue".equalsIgnoreCase(exchange.header(HttpHeaders.EXPECT))) {
      exchange.response().writeContinue();
    }
    // A body that breaks off must not reach the apiserver as if it were whole.
    new RequestBody(exchange, write == null ? piece -> {} : write::sent)
        .pipe()
        .endOnFailure(false)
        .to(opened);
  }

  private void answered(HttpClientResponse response) {
    ResponseRelay relaying = new ResponseRelay(forwarder, exchange, response, this::brokenOff);
    relay = relaying;
    int status = response.statusCode();
    // A load balancer that has no apiserver says so. One that is starting asks for another try.
    if (status >= 502
        && route.inOutage() != null
        && !response.headers().contains(HttpHeaders.RETRY_AFTER)) {
      giveUp("it answered " + status);
      return;
    }
    forwarder.counts().answered(target, route.reason(), status);
    if (write == null || write.isDryRun() || status / 100 != 2) {
      relaying.start();
    } else {
      new WriteWait(forwarder, exchange, write, relaying).start();
    }
  }

  private void brokenOff(Throwable failure) {
    if (exchange.response().headWritten()) {
      exchange.abort();
    } else {
      unanswered(failure);
    }
  }

  private void unanswered(Throwable failure) {
    if (!done.future().isComplete()) {
      giveUp(RequestFailure.of(failure).message());
    }
  }

  /** With no {@code Retry-After}, on which client-go would send a write a second time. */
  private void giveUp(String why) {
    forwarder.counts().unanswered().increment();
    disconnected();
    String outage = "kube-skim got no answer from the apiserver";
    Route instead = route.inOutage();
    if (instead instanceof Route.Refusal) {
      exchange.attempt(() -> follow.accept(instead));
    } else if (instead != null) {
      exchange.warn(outage + ", so this has only what it caches: " + why);
      exchange.attempt(() -> follow.accept(instead));
    } else {
      boolean mayHaveWritten = isSent && !target.verb().isRead();
      exchange.fail(
          StatusException.unavailable(
              outage + (mayHaveWritten ? ", which may have made the write: " : ": ") + why));
    }
  }

  @Override
  public void refuse(Throwable reason) {
    disconnected();
    exchange.fail(reason);
  }

  /** A watch can be resumed elsewhere. A log cannot, and must not look complete. */
  @Override
  public void finish() {
    if (relay == null || target.verb() != Verb.WATCH) {
      refuse(StatusException.notYet("kube-skim is stopping"));
    } else if (relay.endBetweenEvents()) {
      disconnected();
    }
  }

  @Override
  public void disconnected() {
    if (!done.tryComplete()) {
      return;
    }
    HttpClientRequest request = outgoing;
    if (request != null && relay == null) {
      request.reset();
    } else if (request != null && relay != null) {
      // A reset closes the connection, which after a whole exchange may carry another's request.
      relay.close(
          isReceived -> {
            if (!isReceived || !(target.verb().isRead() || exchange.request().isEnded())) {
              request.reset();
            }
          });
    }
  }
}
