package dev.kubeskim.api;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.View;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Answers a permitted request for objects: at once, after a wait, or as a watch stream. */
final class Reads {
  private final Catalog catalog;
  private final Streams streams;
  private final Workers workers;
  private final Outlet outlet;
  private final Evaluator evaluator;
  private final Responder responder;
  private final HeldRequests held;
  private final Map<CachedResource, CacheHeaders> headers = new HashMap<>();

  Reads(
      Catalog catalog,
      Limits limits,
      Streams streams,
      Workers workers,
      Outlet outlet,
      RequestMetrics metrics) {
    this.catalog = catalog;
    this.streams = streams;
    this.workers = workers;
    this.outlet = outlet;
    this.evaluator = new Evaluator(new Pages(limits), workers, outlet, metrics);
    this.responder = new Responder(outlet, workers);
    this.held = new HeldRequests(streams, workers, evaluator, responder, metrics);
    catalog
        .resources()
        .forEach(resource -> headers.put(resource, new CacheHeaders(resource.spec())));
  }

  void serve(Exchange exchange, Target target, Query query) {
    CachedResource resource = Source.resource(catalog, target);
    exchange.describe(resource);
    ResourceSpec spec = resource.spec();
    Source source = Source.of(resource, target, query);
    query.question().checkAgainst(spec);
    ComputedFields.check(target, query.question().filter().fields());
    long least = spec.freshFor().toSeconds();
    if (query.maxStalenessSeconds() > 0 && query.maxStalenessSeconds() < least) {
      throw StatusException.badParameter(
          "maxStalenessSeconds",
          "it must be at least " + least + ", which is skim.heartbeat plus 5s");
    }
    CacheHeaders described = requireNonNull(headers.get(resource));
    exchange.describeCacheBy(() -> described.set(exchange, query.question(), source.status()));
    dispatch(new Read(exchange, source, query));
  }

  private void dispatch(Read read) {
    Query query = read.query();
    List<View> views = read.source().views();
    read.checkFreshness();
    long version = Source.version(views);
    String ifNoneMatch = read.exchange().ifNoneMatch();
    if (query.watch() != null) {
      WatchStream.start(read, views.get(0).type(), streams, workers, outlet);
    } else if (read.exchange().wantsWebSocket()) {
      throw StatusException.badRequest("only a watch can be a WebSocket");
    } else if (query.exactVersion()
        && views.stream().anyMatch(view -> view.version() != query.version())) {
      throw StatusException.expired(
          "resourceVersion %s is not held: only the current one is, %s"
              .formatted(query.version(), version));
    } else if (version < query.version()) {
      VersionWait.start(read, streams, () -> dispatch(read));
    } else if (query.waitSeconds() > 0 && ifNoneMatch != null) {
      held.hold(read, ifNoneMatch);
    } else {
      read.exchange().after(evaluator.answer(read, views), answer -> send(read, answer));
    }
  }

  private void send(Read read, Answer answer) {
    if (read.query().waitSeconds() > 0 && answer.etag() == null) {
      throw HeldRequests.nothingToWaitOn();
    }
    responder.send(read, answer);
  }
}
