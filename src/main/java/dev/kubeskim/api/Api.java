package dev.kubeskim.api;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.api.RecentRequests.Parsed;
import dev.kubeskim.auth.Access;
import dev.kubeskim.auth.Action;
import dev.kubeskim.auth.Decision;
import dev.kubeskim.cache.Catalog;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The front door of the API port. Every request is guarded, authenticated and authorized here, in
 * that order, before anything about the caches is looked at. Reads of objects go on to {@link
 * Reads}, and the few fixed documents to their Quarkus REST resources.
 */
public final class Api implements Handler<RoutingContext>, AutoCloseable {
  private static final String BEARER = "Bearer ";
  private static final String OPENAPI = "/openapi.yaml";
  private static final Pattern DISCOVERY =
      Pattern.compile("/(?:version|api(?:/[a-z0-9]+)?|apis(?:/[a-z0-9][a-z0-9.-]*){0,2})/?");
  private static final CharSequence CONTENT_TYPE_OPTIONS =
      HttpHeaders.createOptimized("X-Content-Type-Options");
  private static final CharSequence NO_SNIFF = HttpHeaders.createOptimized("nosniff");
  private static final CharSequence NO_CACHE = HttpHeaders.createOptimized("no-cache, private");

  private final @Nullable Access access;
  private final Guards guards;
  private final Streams streams;
  private final Workers workers = new Workers();
  private final RequestMetrics metrics;
  private final Reads reads;
  private final RecentRequests recent = new RecentRequests();

  /**
   * Serves a catalog.
   *
   * @param access null to let everybody read
   * @param onLoopback whether only this host can connect
   */
  public Api(
      Catalog catalog,
      Limits limits,
      @Nullable Access access,
      boolean onLoopback,
      Vertx vertx,
      MeterRegistry registry) {
    Outlet outlet = new Outlet(limits, vertx);
    this.access = access;
    this.guards = new Guards(access != null, onLoopback);
    this.streams = new Streams(limits);
    this.metrics = new RequestMetrics(registry, outlet);
    this.reads = new Reads(catalog, limits, streams, workers, outlet, metrics);
  }

  @Override
  public void handle(RoutingContext routing) {
    Exchange exchange = new Exchange(routing, metrics);
    exchange.setHeader(HttpHeaders.CACHE_CONTROL, NO_CACHE);
    exchange.setHeader(CONTENT_TYPE_OPTIONS, NO_SNIFF);
    // Quarkus has paused the request. A WebSocket handshake needs it unread.
    if (!exchange.wantsWebSocket()) {
      exchange.request().resume();
    }
    exchange.attempt(
        () -> {
          guards.check(exchange);
          admit(routing, exchange);
        });
  }

  private void admit(RoutingContext routing, Exchange exchange) {
    try {
      Guards.checkIsRead(exchange);
      Parsed known = recent.get(exchange.request().uri(), exchange.header(HttpHeaders.ACCEPT));
      if (known == null) {
        parse(routing, exchange);
      } else {
        exchange.describe(known.verb());
        whenPermitted(exchange, known.action(), () -> serve(exchange, known));
      }
    } catch (StatusException malformed) {
      whenPermitted(exchange, null, () -> exchange.fail(malformed));
    }
  }

  /** Reads what authorization needs first, and the rest only for a caller that has passed it. */
  private void parse(RoutingContext routing, Exchange exchange) {
    HttpServerRequest request = exchange.request();
    Target target = Target.parse(request.path());
    if (target == null) {
      whenPermitted(exchange, null, () -> serveDocument(routing, exchange));
      return;
    }
    Parameters parameters = new Parameters(request.query());
    QueryParser parser = new QueryParser(target, parameters);
    Action action = parser.action();
    exchange.describe(parser.verb());
    whenPermitted(
        exchange,
        action,
        () -> {
          String accept = exchange.header(HttpHeaders.ACCEPT);
          Query query = parser.parse(accept);
          Parsed parsed =
              new Parsed(
                  request.uri(),
                  accept,
                  target,
                  parser.verb(),
                  action,
                  query,
                  parameters.warnings());
          recent.offer(parsed);
          serve(exchange, parsed);
        });
  }

  private void serve(Exchange exchange, Parsed request) {
    request.warnings().forEach(exchange::warn);
    reads.serve(exchange, request.target(), request.query());
  }

  private static void serveDocument(RoutingContext routing, Exchange exchange) {
    HttpServerRequest request = exchange.request();
    if (!request.path().equals(OPENAPI)) {
      if (!DISCOVERY.matcher(request.path()).matches()) {
        throw StatusException.noSuchPath(
            "this port has /api, /apis, /version and "
                + OPENAPI
                + "; /q is on the management port");
      }
      Representation.negotiate(
          exchange.header(HttpHeaders.ACCEPT), List.of(Representation.OBJECTS));
    }
    // Negotiation is over, and must not be done again by other rules.
    request.headers().remove(HttpHeaders.ACCEPT).remove(HttpHeaders.CONTENT_TYPE);
    routing.addHeadersEndHandler(unused -> exchange.count(exchange.response().getStatusCode()));
    routing.next();
  }

  private void whenPermitted(Exchange exchange, @Nullable Action action, Runnable step) {
    Access reviews = access;
    if (reviews == null) {
      exchange.attempt(step);
      return;
    }
    Supplier<Future<Decision>> decide =
        () -> {
          CompletableFuture<Decision> decision = reviews.check(token(exchange), action);
          return decision.isDone()
              ? Future.succeededFuture(decision.join())
              : Future.fromCompletionStage(decision, exchange.context());
        };
    exchange.permittedBy(() -> decide.get().map(Api::enforce).mapEmpty());
    exchange.after(
        decide.get(),
        decision -> {
          metrics.decision(decision.outcome());
          enforce(decision);
          step.run();
        });
  }

  private static String token(Exchange exchange) {
    String header = exchange.header(HttpHeaders.AUTHORIZATION);
    return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? header.substring(BEARER.length()).strip()
        : "";
  }

  @CanIgnoreReturnValue
  private static Decision enforce(Decision decision) {
    return switch (decision.outcome()) {
      case ALLOWED -> decision;
      case DENIED -> throw StatusException.forbidden(decision.message());
      case UNAUTHENTICATED -> throw new StatusException(401, "Unauthorized", decision.message());
      case THROTTLED -> throw StatusException.overLimit(decision.message());
      case UNAVAILABLE -> throw StatusException.unavailable(decision.message());
    };
  }

  /** Ends watch streams and held requests in good order, and admits no more of them. */
  public void drain() {
    streams.drain();
  }

  @Override
  public void close() {
    workers.close();
  }
}
