package dev.kubeskim.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.State;
import dev.kubeskim.cache.SyncStatus;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;

/** A permitted request for objects, with what it asks and where that is found. */
record Read(Exchange exchange, Source source, Query query) {
  private static final CharSequence TRIMMED = HttpHeaders.createOptimized("Skim-Trimmed");
  private static final CharSequence SCOPE = HttpHeaders.createOptimized("Skim-Scope");
  private static final CharSequence STALENESS = HttpHeaders.createOptimized("Skim-Staleness");

  Question question() {
    return query.question();
  }

  /** Sets the headers that say how trimmed, how narrow and how fresh the cache is. */
  void describeCache() {
    ResourceSpec spec = source.resource().spec();
    MultiMap headers = exchange.response().headers();
    List<String> trimmed = spec.retention().kinds();
    if (!question().columns().isEmpty()) {
      trimmed.add("fields");
    }
    if (!trimmed.isEmpty()) {
      headers.set(TRIMMED, String.join(",", trimmed));
    }
    List<String> scope = spec.selectorParameters();
    if (!spec.namespaces().isEmpty()) {
      scope.add(0, "namespaces=" + URLEncoder.encode(String.join(",", spec.namespaces()), UTF_8));
    }
    if (!scope.isEmpty()) {
      headers.set(SCOPE, String.join("&", scope));
    }
    SyncStatus status = source.status();
    Duration staleness = status.staleness();
    if (staleness != null) {
      headers.set(STALENESS, Long.toString(staleness.toSeconds()));
    }
    if (status.state() == State.STALE) {
      exchange.warn(
          "kube-skim is out of contact with the apiserver, so this may be stale: "
              + status.reason());
    }
  }

  /** Refuses, and says how the cache stands: a 404 from a stale cache may be out of date too. */
  void fail(Throwable failure) {
    StatusException refusal = StatusException.of(failure);
    boolean lostItsRight = refusal.code() == 401 || refusal.code() == 403;
    if (!lostItsRight && !exchange.response().headWritten()) {
      describeCache();
    }
    exchange.fail(refusal);
  }

  /** Runs a step of the read, and refuses if it throws. */
  void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  void checkFreshness() {
    StatusException tooStale = source.tooStaleFor(query);
    if (tooStale != null) {
      throw tooStale;
    }
  }
}
