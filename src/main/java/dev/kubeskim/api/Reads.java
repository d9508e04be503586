package dev.kubeskim.api;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ObjectKey;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers a permitted request for objects: at once, after a wait, or as a watch stream. */
final class Reads {
  private final Catalog catalog;
  private final Streams streams;
  private final Workers workers;
  private final Outlet outlet;
  private final Evaluator evaluator;
  private final Responder responder;
  private final HeldRequests held;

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
    this.evaluator = new Evaluator(new Pages(limits), new AnswerCache());
    this.responder = new Responder(outlet, workers);
    this.held = new HeldRequests(streams, workers, evaluator, responder, metrics);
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
    Read read = new Read(exchange, source, query);
    read.attempt(() -> dispatch(read));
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
    } else if (query.continueToken().isEmpty()) {
      answer(read, views, null);
    } else {
      Pages.Resumption page =
          evaluator.pages().resume(read.source(), query.question(), query.continueToken());
      answer(read, page.views(), page.after());
    }
  }

  private void answer(Read read, List<View> views, @Nullable ObjectKey after) {
    Evaluation evaluation = evaluator.plan(read.source(), read.question(), views, after);
    if (evaluation.fitsEventLoop()) {
      send(read, evaluation.run());
    } else {
      workers
          .admit(read.exchange().context(), evaluation::run)
          .onComplete(answer -> read.attempt(() -> send(read, answer)), read::fail);
    }
  }

  private void send(Read read, Answer answer) {
    if (read.query().waitSeconds() > 0 && answer.etag() == null) {
      throw HeldRequests.nothingToWaitOn();
    }
    responder.send(read, answer);
  }
}
