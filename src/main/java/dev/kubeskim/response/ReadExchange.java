package dev.kubeskim.response;

import dev.kubeskim.query.ResourceScope;
import dev.kubeskim.request.Query;
import dev.kubeskim.request.ReadOptions;
import io.vertx.core.http.HttpHeaders;
import org.jspecify.annotations.Nullable;

/** A permitted get, list or watch: its exchange, the stores that it reads, and what it asks. */
public record ReadExchange(ApiExchange exchange, ResourceScope scope, ReadOptions options) {
  public Query query() {
    return options.query();
  }

  public @Nullable String ifNoneMatch() {
    return exchange.header(HttpHeaders.IF_NONE_MATCH);
  }

  public void checkFreshness() {
    scope.checkFreshness(options);
  }
}
