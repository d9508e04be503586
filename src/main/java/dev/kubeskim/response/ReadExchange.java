package dev.kubeskim.response;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.QueryValidator;
import dev.kubeskim.query.ResourceScope;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import io.vertx.core.http.HttpHeaders;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A permitted get, list or watch: its exchange, the stores that it reads, and what it asks.
 *
 * @param again answers the same request from whatever is served at its path by then
 */
public record ReadExchange(
    ApiExchange exchange, ResourceScope scope, ApiRequest.Read request, Runnable again) {
  private static final CharSequence TRIMMED = HttpHeaders.createOptimized("Skim-Trimmed");
  private static final CharSequence SCOPE = HttpHeaders.createOptimized("Skim-Scope");
  private static final CharSequence STALENESS = HttpHeaders.createOptimized("Skim-Staleness");
  private static final String WAITED = "the read waited for its turn";
  private static final String STALE =
      "kube-skim is out of contact with the apiserver or behind it, so this may be stale: ";
  private static final String STOPPED = "kube-skim is short of memory, so this may be stale: ";

  /** The same read of the namespaces that are present now, with headers that say so. */
  public ReadExchange renewed() {
    ReadExchange read = new ReadExchange(exchange, scope.renewed(), request, again);
    exchange.describeCacheBy(read::describeCache);
    return read;
  }

  /** Refuses the read, unless that is only because its cache has been replaced meanwhile. */
  public void fail(Throwable reason) {
    if (reason instanceof StatusException refusal
        && refusal.code() == 503
        && scope.resource().isRetired()) {
      startOver();
    } else {
      exchange.fail(reason);
    }
  }

  /** Leaves the answer to whatever is served at its path now. */
  public void startOver() {
    exchange.describeCacheBy(() -> {});
    exchange.hasStartedOver = true;
    exchange.attempt(again);
  }

  public ReadOptions options() {
    return request.options();
  }

  public Query query() {
    return options().query();
  }

  public @Nullable String ifNoneMatch() {
    return exchange.header(HttpHeaders.IF_NONE_MATCH);
  }

  /** The answer will come later from the present views, so no later confirmation applies to it. */
  public void keepViews() {
    exchange.keptViews =
        scope.stores().stream().map(store -> store.sync().stalenessOfPresentContent()).toList();
  }

  private @Nullable Duration staleness(SyncStatus status) {
    Duration highest = status.staleness();
    for (Supplier<Duration> view : exchange.keptViews) {
      Duration kept = view.get();
      highest = highest == null || kept.compareTo(highest) > 0 ? kept : highest;
    }
    return highest;
  }

  /** Refuses if an upstream has come to trim a path of the query away since the read began. */
  public void checkUpstream() {
    CacheShape shape = scope.resource().shape();
    if (!shape.upstreams().isEmpty()) {
      QueryValidator.checkKept(shape, query());
    }
  }

  /** Refuses if the cache is staler than {@code maxStalenessSeconds} allows. */
  public void checkFreshness() {
    if (options().maxStalenessSeconds() > 0) {
      SyncStatus status = scope.status();
      Duration staleness = requireNonNullElse(staleness(status), Duration.ZERO);
      if (staleness.compareTo(Duration.ofSeconds(options().maxStalenessSeconds())) > 0) {
        throw StatusException.unavailable(
            "the cache was last confirmed %ss ago, which is over maxStalenessSeconds: %s"
                .formatted(
                    staleness.toSeconds(), status.reason().isEmpty() ? WAITED : status.reason()));
      }
    }
  }

  /** Sets the headers that say how trimmed, how narrow and how fresh the cache is now. */
  public void describeCache() {
    CacheShape shape = scope.shape();
    String trimmed = shape.trimmed();
    if (!query().columns().isEmpty()) {
      exchange.setHeader(TRIMMED, trimmed.isEmpty() ? "fields" : trimmed + ",fields");
    } else if (!trimmed.isEmpty()) {
      exchange.setHeader(TRIMMED, trimmed);
    }
    if (!shape.scope().isEmpty()) {
      exchange.setHeader(SCOPE, shape.scope());
    }
    SyncStatus status = scope.status();
    Duration staleness = staleness(status);
    if (staleness != null) {
      exchange.setHeader(STALENESS, Long.toString(staleness.toSeconds()));
    }
    if (staleness != null && exchange.isChained()) {
      // After the staleness, which holds for any later view too.
      List<View> views = scope.stores().stream().map(Store::view).filter(Objects::nonNull).toList();
      String name = request.info().attributesInChain().name();
      exchange.setHeader(
          ApiExchange.CHAIN, ChainHeader.of(shape, views, query().filter(), name).encode());
    }
    if (status.state() == SyncState.STALE) {
      exchange.warn((scope.resource().shortage() == null ? STALE : STOPPED) + status.reason());
    }
    if (!scope.attendance().leftOut().isEmpty()) {
      exchange.warn(scope.attendance().absences());
    }
  }
}
