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
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way to the apiserver, until its answer has been passed on. It runs on the
 * request's event loop. Whenever the client's exchange ends, the request to the apiserver does too.
 */
final class ForwardedRequest implements OpenRequests.Client {
  /** About what a connection to the apiserver takes of the heap, with its TLS and its request. */
  private static final int CONNECTION_BYTES = 24 << 10;

  /** How long the apiserver may be silent. It gives up by itself after 60 s, and says why. */
  private static final int SILENT_SECONDS = 70;

  /** The same if the caches have lost it too, and can give an answer of their own. */
  private static final int SILENT_SECONDS_IN_OUTAGE = 2;

  private final Forwarder forwarder;
  private final ApiExchange exchange;
  private final Route.Apiserver route;
  private final Target target;
  private final Consumer<Route> follow;
  private final Promise<Void> done = Promise.promise();
  private final @Nullable OwnWrite write;
  private @Nullable OutgoingRequest outgoing;
  private @Nullable ResponseRelay relay;
  private long watchdog = -1;
  private int silentSeconds;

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
    if (exchange.hasEnded()) {
      return;
    }
    exchange.alsoOnEnd(this::disconnected);
    if (target.isLasting()) {
      OpenRequests.Lease lease =
          forwarder.open().openForwarded(exchange, this, forwarder.counts().streams());
      done.future().onComplete(ended -> lease.closeAnd(() -> {}));
    }
    OutgoingRequest.shortBody(exchange, target)
        .onComplete(
            body -> exchange.attempt(() -> connect(client, body)),
            broken -> refuse(StatusException.badRequest("the request's body broke off")));
  }

  private void connect(ProxyClient client, @Nullable Buffer shortBody) {
    if (done.future().isComplete()) {
      return;
    }
    Reservation memory = reserveMemory(shortBody == null ? OutgoingRequest.QUEUED_BYTES : 0);
    watchdog = exchange.context().owner().setPeriodic(1000, id -> checkSilence());
    client
        .open(exchange.context(), target.uri(), lane(shortBody == null), done.future())
        // A pool keeps its waiters, also those whose clients have gone.
        .andThen(waited -> done.future().onComplete(ended -> memory.release()))
        .onComplete(opened -> exchange.attempt(() -> send(opened, shortBody)), this::unanswered);
  }

  private Reservation reserveMemory(int forBody) {
    ClientMemory.Use use = target.isLasting() ? ClientMemory.Use.LASTING : ClientMemory.Use.LONG;
    return forwarder.memory().reserveOrRefuse(use, CONNECTION_BYTES + forBody);
  }

  /** The short lane is for what a slow client can hardly hold up: a request about one object. */
  private ProxyClient.Lane lane(boolean streamsBody) {
    if (target.isLasting()) {
      return ProxyClient.Lane.LASTING;
    }
    boolean isLong =
        streamsBody
            || target.verb() == Verb.LIST
            || target.verb() == Verb.DELETECOLLECTION
            || route.reason() == Route.Reason.SUBRESOURCE
            || route.reason() == Route.Reason.DOCUMENT;
    return isLong ? ProxyClient.Lane.LONG : ProxyClient.Lane.SHORT;
  }

  private void send(HttpClientRequest opened, @Nullable Buffer shortBody) {
    OutgoingRequest request = new OutgoingRequest(opened, exchange, target);
    if (done.future().isComplete()) {
      request.close(false);
      return;
    }
    outgoing = request;
    opened.response().onComplete(head -> exchange.attempt(() -> answered(head)), this::unanswered);
    request.send(shortBody, write);
  }

  private void answered(HttpClientResponse response) {
    ResponseRelay relaying = new ResponseRelay(forwarder, exchange, response, this::unanswered);
    relay = relaying;
    int status = response.statusCode();
    // A load balancer that has no apiserver says so. One that is starting asks for another try.
    if (status >= 502
        && !response.headers().contains(HttpHeaders.RETRY_AFTER)
        && instead() != null) {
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

  private void checkSilence() {
    ResponseRelay answer = relay;
    if (answer != null && target.isLasting()) {
      exchange.context().owner().cancelTimer(watchdog);
      return;
    }
    silentSeconds = answer != null && !answer.wasStarved() ? 0 : silentSeconds + 1;
    if (silentSeconds >= SILENT_SECONDS
        || (silentSeconds >= SILENT_SECONDS_IN_OUTAGE
            && answer == null
            && route.inOutage() != null
            && forwarder.isOutage())) {
      giveUp("no answer in time");
    }
  }

  private void unanswered(Throwable failure) {
    boolean wasQueued = outgoing == null && failure instanceof TimeoutException;
    giveUp(
        wasQueued ? "no connection to it came free in time" : RequestFailure.of(failure).message());
  }

  /** The next best answer, if there is one. A poorer one is not for a single failure. */
  private @Nullable Route instead() {
    Route next = route.inOutage();
    return next instanceof Route.Refusal || (next != null && forwarder.isOutage()) ? next : null;
  }

  /** With no {@code Retry-After}, on which client-go would send a write a second time. */
  private void giveUp(String why) {
    if (done.future().isComplete()) {
      return;
    }
    disconnected();
    if (relay != null && relay.hasStarted()) {
      exchange.abort();
      return;
    }
    forwarder.counts().unanswered().increment();
    String outage = "kube-skim got no answer from the apiserver";
    Route instead = instead();
    if (instead == null) {
      boolean mayHaveWritten = outgoing != null && outgoing.mayHaveWritten();
      exchange.fail(
          StatusException.unavailable(
              outage + (mayHaveWritten ? ", which may have made the write: " : ": ") + why));
      return;
    }
    if (!(instead instanceof Route.Refusal)) {
      exchange.warn(outage + ", so this has only what it caches: " + why);
    }
    exchange.attempt(() -> follow.accept(instead));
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
    } else {
      relay.endBetweenEvents();
    }
  }

  @Override
  public void disconnected() {
    if (!done.tryComplete()) {
      return;
    }
    exchange.context().owner().cancelTimer(watchdog);
    if (relay != null) {
      relay.close();
    }
    if (outgoing != null) {
      outgoing.close(relay != null && relay.isReceived());
    }
  }
}
