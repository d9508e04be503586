package dev.kubeskim.handler;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.Cost;
import dev.kubeskim.query.FoundResources;
import dev.kubeskim.query.QueryValidator;
import dev.kubeskim.query.ReadScope;
import dev.kubeskim.query.ResourceFinder;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.ReadOptions;
import dev.kubeskim.request.ResourceSet;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Predicate;

/** Finds the caches that a read is for, and answers it or passes it to the handler of its kind. */
@Singleton
public record ReadHandler(
    Catalog catalog,
    AccessSurveys surveys,
    CaveatCheck caveats,
    ListHandler lists,
    WatchHandler watches,
    LongPolls polls,
    OpenRequests open) {

  /**
   * The way back to the decision that brought a read here. It is also taken when the read's cache
   * has been replaced.
   *
   * @param isNeeded says whether the very views that the answer would come from will not do
   */
  public record Detour(Predicate<List<View>> isNeeded, Runnable take) {}

  public void handle(ApiExchange exchange, ApiRequest.Read request, Detour detour) {
    if (!exchange.hasStartedOver()) {
      request.warnings().forEach(exchange::warn);
    }
    ResourceSet asked = request.options().resources();
    FoundResources several =
        asked == null
            ? null
            : new FoundResources(catalog, asked, !request.info().path().namespace().isEmpty());
    List<CachedResource> resources =
        several != null ? several.resources() : List.of(find(exchange, request));
    surveys.clear(
        exchange,
        request,
        resources,
        clearance -> {
          ReadScope scope = ReadScope.of(resources, request.info(), clearance);
          QueryValidator.check(scope, request.options());
          ReadExchange read =
              new ReadExchange(exchange, scope, clearance, several, request, detour.take());
          exchange.describeCacheBy(read::describeCache);
          dispatch(read, detour);
        });
  }

  private CachedResource find(ApiExchange exchange, ApiRequest.Read request) {
    CachedResource resource =
        ResourceFinder.find(catalog, request.info().path(), !surveys.isNeededFor(request));
    exchange.setResource(resource);
    return resource;
  }

  /** After any wait a read comes back here, and takes the views anew. */
  private void dispatch(ReadExchange read, Detour detour) {
    try {
      List<View> views = read.scope().views();
      if (detour.isNeeded().test(views)) {
        read.startOver();
      } else if (!read.clearance().covers(views)) {
        read.reviewAgain();
      } else {
        choose(read, views, () -> dispatch(read, detour));
      }
    } catch (StatusException refusal) {
      read.fail(refusal);
    }
  }

  private void choose(ReadExchange read, List<View> views, Runnable afterWaiting) {
    ReadOptions options = read.options();
    read.checkFreshness();
    long version = View.lowestVersion(views);
    String ifNoneMatch = read.ifNoneMatch();
    boolean isWatch = options.watch() != null;
    if (!isWatch && read.exchange().wantsWebSocket()) {
      throw StatusException.badRequest("only a watch can be a WebSocket");
    } else if (options.exactVersion()
        && views.stream().anyMatch(view -> view.version() != options.version())) {
      throw StatusException.expired(
          "resourceVersion %s is not held: only the current one is, %s"
              .formatted(options.version(), version));
    } else if (!isWatch && version < options.version()) {
      VersionWait.start(read, open, afterWaiting);
    } else if (options.waitSeconds() > 0
        && ifNoneMatch != null
        && read.timeToWait().toMillis() > 0) {
      polls.hold(read, ifNoneMatch);
    } else if (!caveats.tryAtOnce(read, views)) {
      caveats.start(read, Cost.LOW, afterWaiting);
    } else if (isWatch) {
      watches.handle(read, views.get(0).type());
    } else if (!options.continueToken().isEmpty()) {
      lists.continueList(read, views, afterWaiting);
    } else {
      lists.handle(read, views);
    }
  }
}
