package dev.kubeskim.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.State;
import dev.kubeskim.cache.SyncStatus;
import io.vertx.core.http.HttpHeaders;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The headers that say how trimmed, how narrow and how fresh one resource's cache is. */
final class CacheHeaders {
  private static final CharSequence TRIMMED = HttpHeaders.createOptimized("Skim-Trimmed");
  private static final CharSequence SCOPE = HttpHeaders.createOptimized("Skim-Scope");
  private static final CharSequence STALENESS = HttpHeaders.createOptimized("Skim-Staleness");

  private final CharSequence trimmed;
  private final CharSequence trimmedWithFields;
  private final CharSequence scope;

  CacheHeaders(ResourceSpec spec) {
    List<String> kinds = new ArrayList<>(spec.retention().kinds());
    this.trimmed = HttpHeaders.createOptimized(String.join(",", kinds));
    kinds.add("fields");
    this.trimmedWithFields = HttpHeaders.createOptimized(String.join(",", kinds));

    List<String> narrowings = new ArrayList<>();
    if (!spec.namespaces().isEmpty()) {
      narrowings.add("namespaces=" + URLEncoder.encode(String.join(",", spec.namespaces()), UTF_8));
    }
    narrowings.addAll(spec.selectorParameters());
    this.scope = HttpHeaders.createOptimized(String.join("&", narrowings));
  }

  void set(Exchange exchange, Question question, SyncStatus status) {

    CharSequence kinds = question.columns().isEmpty() ? trimmed : trimmedWithFields;
    if (!kinds.isEmpty()) {
      exchange.setHeader(TRIMMED, kinds);
    }
    if (!scope.isEmpty()) {
      exchange.setHeader(SCOPE, scope);
    }
    Duration staleness = status.staleness();
    if (staleness != null) {
      exchange.setHeader(STALENESS, Long.toString(staleness.toSeconds()));
    }
    if (status.state() == State.STALE) {
      exchange.warn(
          "kube-skim is out of contact with the apiserver, so this may be stale: "
              + status.reason());
    }
  }
}
