package dev.kubeskim.handler;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.QueryValidator;
import dev.kubeskim.query.ResourceFinder;
import dev.kubeskim.query.ResourceScope;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.ReadOptions;
import dev.kubeskim.request.ResourcePath;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Predicate;

/** Finds the cache that a read is for, and answers it or passes it to the handler of its kind. */
@Singleton
public record ReadHandler(
    Catalog catalog, ListHandler lists, WatchHandler watches, LongPolls polls, OpenRequests open) {

  /**
   * The way back to the decision that brought a read here. It is also taken when the read's cache
   * has been replaced.
   *
   * @param isNeeded says whether the very views that the answer would come from will not do
   */
  public record Detour(Predicate<List<View>> isNeeded, Runnable take) {}

  public void handle(ApiExchange exchange, ApiRequest.Read request, Detour detour) {
    // A request that has been held by a cache since replaced is not held a second time.
    boolean mayHold = !exchange.hasStartedOver();
    if (mayHold) {
      request.warnings().forEach(exchange::warn);
    }
    ResourcePath path = request.info().path();
    CachedResource resource = ResourceFinder.find(catalog, path);
    exchange.setResource(resource);
    ResourceScope scope = ResourceScope.of(resource, request.info());
    QueryValidator.check(resource.shape(), path, request.options());
    ReadExchange read = new ReadExchange(exchange, scope, request, detour.take());
    exchange.describeCacheBy(read::describeCache);
    dispatch(read, detour, mayHold);
  }

  private void dispatch(ReadExchange read, Detour detour, boolean mayHold) {
    try {
      List<View> views = read.scope().views();
      if (detour.isNeeded().test(views)) {
        read.startOver();
      } else {
        choose(read, views, mayHold, () -> dispatch(read, detour, mayHold));
      }
    } catch (StatusException refusal) {
      read.fail(refusal);
    }
  }

  private void choose(ReadExchange read, List<View> views, boolean mayHold, Runnable afterWaiting) {
    ReadOptions options = read.options();
    read.checkFreshness();
    long version = View.lowestVersion(views);
    String ifNoneMatch = read.ifNoneMatch();
    if (options.watch() != null) {
      watches.handle(read, views.get(0).type());
    } else if (read.exchange().wantsWebSocket()) {
      throw StatusException.badRequest("only a watch can be a WebSocket");
    } else if (options.exactVersion()
        && views.stream().anyMatch(view -> view.version() != options.version())) {
      throw StatusException.expired(
          "resourceVersion %s is not held: only the current one is, %s"
              .formatted(options.version(), version));
    } else if (version < options.version()) {
      VersionWait.start(read, open, afterWaiting);
    } else if (!options.continueToken().isEmpty()) {
      lists.continueList(read, views, afterWaiting);
    } else if (mayHold && options.waitSeconds() > 0 && ifNoneMatch != null) {
      polls.hold(read, ifNoneMatch);
    } else {
      lists.handle(read, views);
    }
  }
}
