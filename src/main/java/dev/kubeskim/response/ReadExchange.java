package dev.kubeskim.response;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.Caveats;
import dev.kubeskim.query.Clearance;
import dev.kubeskim.query.FoundResources;
import dev.kubeskim.query.QueryValidator;
import dev.kubeskim.query.ReadScope;
import dev.kubeskim.query.ResourceScope;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import io.vertx.core.http.HttpHeaders;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A permitted get, list or watch: its exchange, the stores that it reads, and what it asks.
 *
 * @param several null unless it is a list over several resources
 * @param again answers the same request from whatever is served at its path by then
 */
public record ReadExchange(
    ApiExchange exchange,
    ReadScope scope,
    Clearance clearance,
    @Nullable FoundResources several,
    ApiRequest.Read request,
    Runnable again) {
  private static final int MAX_ROUNDS = 8;

  private static final String WAITED = "the read waited for its turn";

  /** Refuses the read, unless that is only because its caches have been replaced meanwhile. */
  public void fail(Throwable reason) {
    int code = reason instanceof StatusException refusal ? refusal.code() : 0;
    if ((code == 404 || code == 503) && hasOtherResources()) {
      carryOver();
    } else if (code == 503 && scope.isRetired()) {
      startOver();
    } else {
      exchange.fail(reason);
    }
  }

  /** Leaves the answer to whatever is served at its path now. It is held no longer. */
  public void startOver() {
    exchange.heldUntil = System.nanoTime();
    carryOver();
  }

  /** The same, but it may be held for the rest of its time, so that its client notices nothing. */
  public void carryOver() {
    exchange.describeCacheBy(() -> {});
    exchange.caveats = null;
    exchange.hasStartedOver = true;
    exchange.attempt(again);
  }

  /** Begins again because a namespace has turned up that was not reviewed, but not for ever. */
  public void reviewAgain() {
    if (++exchange.rounds > MAX_ROUNDS) {
      throw StatusException.notYet("namespaces are turning up faster than they can be reviewed");
    }
    carryOver();
  }

  public boolean hasOtherResources() {
    return several != null && several.haveChanged();
  }

  /** What is left of {@code waitSeconds}, which begin with the first call. */
  public Duration timeToWait() {
    long now = System.nanoTime();
    if (exchange.heldUntil == null) {
      exchange.heldUntil = now + TimeUnit.SECONDS.toNanos(options().waitSeconds());
    }
    return Duration.ofNanos(exchange.heldUntil - now);
  }

  /** Notes that it is being held, and so has caught up with the namespaces. */
  public void held() {
    exchange.rounds = 0;
  }

  public @Nullable Caveats caveats() {
    return exchange.caveats;
  }

  public void setCaveats(Caveats caveats) {
    exchange.caveats = caveats;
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

  @Nullable Duration staleness(SyncStatus status) {
    Duration highest = status.staleness();
    for (Supplier<Duration> view : exchange.keptViews) {
      Duration kept = view.get();
      highest = highest == null || kept.compareTo(highest) > 0 ? kept : highest;
    }
    return highest;
  }

  /** Refuses if an upstream has come to trim a path of the query away since the read began. */
  public void checkUpstream() {
    for (ResourceScope each : scope.resources()) {
      CacheShape shape = each.resource().shape();
      if (!shape.upstreams().isEmpty() && !each.isHidden()) {
        QueryValidator.checkKept(shape, query());
      }
    }
  }

  /** Refuses if the cache is staler than {@code maxStalenessSeconds} allows. */
  public void checkFreshness() {
    SyncStatus status = options().maxStalenessSeconds() > 0 ? scope.status() : null;
    if (status != null) {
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
    new CacheHeaders(this, exchange).set();
  }
}
