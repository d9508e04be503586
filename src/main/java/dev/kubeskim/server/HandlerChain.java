package dev.kubeskim.server;

import dev.kubeskim.forward.Dispatcher;
import dev.kubeskim.forward.Forwarder;
import dev.kubeskim.forward.Route;
import dev.kubeskim.handler.ReadHandler;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.OutputFormat;
import dev.kubeskim.request.RequestParser;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.RequestMetrics;
import io.quarkus.vertx.http.ManagementInterface;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.regex.Pattern;

/** The front door of the API port. Every request takes the steps of {@link #handle}, in order. */
@Singleton
record HandlerChain(
    RequestMetrics metrics,
    GracefulShutdown shutdown,
    BrowserGuard browserGuard,
    RequestParser parser,
    Dispatcher dispatcher,
    Authorization authorization,
    ReadHandler reads,
    Forwarder forwarder) {

  /** Ahead of Quarkus's own routes, so that nothing on the API port gets past the chain. */
  private static final int ROUTE_ORDER = -1000;

  private static final Pattern DISCOVERY =
      Pattern.compile("/(?:version|api(?:/[a-z0-9]+)?|apis(?:/[a-z0-9][a-z0-9.-]*){0,2})/?");
  private static final CharSequence TYPE_OPTIONS =
      HttpHeaders.createOptimized("X-Content-Type-Options");
  private static final CharSequence NO_SNIFF = HttpHeaders.createOptimized("nosniff");
  private static final CharSequence NO_CACHE = HttpHeaders.createOptimized("no-cache, private");

  void install(@Observes Router router) {
    router.route().order(ROUTE_ORDER).handler(this::handle).failureHandler(this::refuseMalformed);
  }

  void installOnManagementPort(@Observes ManagementInterface management) {
    management
        .router()
        .route()
        .order(ROUTE_ORDER)
        .handler(this::countOnly)
        .failureHandler(this::refuseMalformed);
  }

  /** Requests to the management port take memory like any other. */
  private void countOnly(RoutingContext routing) {
    ApiExchange exchange = new ApiExchange(routing, metrics);
    exchange.serve(routing, () -> {});
    exchange.countDocument(routing);
    routing.next();
  }

  /** Quarkus would log a client that has left, or a bad Host or path, as an error of ours. */
  private void refuseMalformed(RoutingContext routing) {
    if (routing.failure() instanceof HttpClosedException) {
      return;
    }
    if (routing.statusCode() != 400) {
      routing.next();
      return;
    }
    new ApiExchange(routing, metrics)
        .fail(StatusException.badRequest("the request's Host or path is missing or malformed"));
  }

  private void handle(RoutingContext routing) {
    ApiExchange exchange = new ApiExchange(routing, metrics);
    exchange.setHeader(HttpHeaders.CACHE_CONTROL, NO_CACHE);
    exchange.setHeader(TYPE_OPTIONS, NO_SNIFF);
    shutdown.track(routing, exchange);
    try {
      RequestLimits.checkUrlAndHeaders(exchange);
      browserGuard.check(exchange);
      ApiRequest request = parse(exchange);
      // Quarkus has paused the request. A WebSocket handshake needs it unread, and so does a REST
      // resource, which fails on an HTTP/2 request that has ended during its review.
      if (!exchange.wantsWebSocket() && request instanceof ApiRequest.Read) {
        exchange.request().resume();
      }
      authorize(routing, exchange, request, dispatcher.route(request, exchange.isChained()));
    } catch (RuntimeException e) {
      exchange.fail(e);
    }
  }

  private ApiRequest parse(ApiExchange exchange) {
    StatusException tooLong = RequestLimits.refusalOfBody(exchange);
    ApiRequest request =
        tooLong != null
            ? new ApiRequest.Invalid(null, tooLong, null)
            : parser.parse(exchange.request(), exchange.header(HttpHeaders.ACCEPT));
    exchange.setVerb(request.info() == null ? Verb.OTHER : request.info().verb());
    return request;
  }

  /** Nothing about the caches, nor what is wrong with the request, is told before this. */
  private void authorize(
      RoutingContext routing, ApiExchange exchange, ApiRequest request, Route route) {
    if (!authorization.isOn()) {
      follow(routing, exchange, request, route);
      return;
    }
    authorization.review(
        exchange,
        route.reviewed(),
        () -> {
          // A review takes time, in which the caches may have changed.
          Route now = dispatcher.route(request, exchange.isChained());
          if (route.reviewed() == null && now.reviewed() != null) {
            authorize(routing, exchange, request, now);
          } else {
            follow(routing, exchange, request, now);
          }
        },
        denial ->
            follow(
                routing,
                exchange,
                request,
                dispatcher.denied(request, exchange.isChained(), denial)));
  }

  private void follow(
      RoutingContext routing, ApiExchange exchange, ApiRequest request, Route route) {
    if (route instanceof Route.Cache cache) {
      reads.handle(exchange, cache.read(), detour(routing, exchange, cache));
    } else if (route instanceof Route.Apiserver onward) {
      forwarder.forward(exchange, onward, instead -> follow(routing, exchange, request, instead));
    } else if (route instanceof Route.Document document) {
      passToRestResource(routing, exchange, document.path());
    } else if (route instanceof Route.Refusal refusal) {
      throw refusal.reason();
    }
  }

  /** The cache may change between the decision and the answer, and then it is made again. */
  private ReadHandler.Detour detour(
      RoutingContext routing, ApiExchange exchange, Route.Cache cache) {
    ApiRequest.Read read = cache.read();
    return new ReadHandler.Detour(
        views -> cache.inFull() && Dispatcher.wouldBePartial(read, views),
        () -> follow(routing, exchange, read, dispatcher.route(read, exchange.isChained())));
  }

  private static void passToRestResource(
      RoutingContext routing, ApiExchange exchange, String path) {
    if (DISCOVERY.matcher(path).matches()) {
      OutputFormat.negotiate(exchange.header(HttpHeaders.ACCEPT), List.of(OutputFormat.OBJECTS));
    } else if (!path.equals("/openapi.yaml")) {
      throw StatusException.noSuchPath(
          "this port has /api, /apis, /version, /skim/v1/objects and /openapi.yaml, and with skim.forward the apiserver's other paths; /q is on the management port");
    }
    // Negotiation is over, and must not be done again by other rules.
    exchange.request().headers().remove(HttpHeaders.ACCEPT).remove(HttpHeaders.CONTENT_TYPE);
    routing.addHeadersEndHandler(unused -> exchange.count(exchange.response().getStatusCode()));
    exchange.countDocument(routing);
    routing.next();
  }
}
