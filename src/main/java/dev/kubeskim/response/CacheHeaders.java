package dev.kubeskim.response;

import dev.kubeskim.cache.Shape;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.query.ResourceScope;
import dev.kubeskim.request.Query;
import io.vertx.core.http.HttpHeaders;

/** The headers that say how trimmed, how narrow and how fresh one resource's cache is. */
final class CacheHeaders {
  private static final CharSequence TRIMMED = HttpHeaders.createOptimized("Skim-Trimmed");
  private static final CharSequence SCOPE = HttpHeaders.createOptimized("Skim-Scope");
  private static final CharSequence STALENESS = HttpHeaders.createOptimized("Skim-Staleness");

  private CacheHeaders() {}

  static void set(ApiExchange exchange, ResourceScope scope, Query query) {
    Shape shape = scope.resource().shape();
    if (!query.columns().isEmpty()) {
      exchange.setHeader(
          TRIMMED, shape.trimmed().isEmpty() ? "fields" : shape.trimmed() + ",fields");
    } else if (!shape.trimmed().isEmpty()) {
      exchange.setHeader(TRIMMED, shape.trimmed());
    }
    if (!shape.scope().isEmpty()) {
      exchange.setHeader(SCOPE, shape.scope());
    }
    SyncStatus status = scope.status();
    if (status.staleness() != null) {
      exchange.setHeader(STALENESS, Long.toString(status.staleness().toSeconds()));
    }
    if (status.state() == SyncState.STALE) {
      exchange.warn(
          "kube-skim is out of contact with the apiserver, so this may be stale: "
              + status.reason());
    }
  }
}
