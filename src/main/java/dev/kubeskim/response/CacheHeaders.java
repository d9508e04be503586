package dev.kubeskim.response;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.kubeskim.cache.CacheShape;
import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.cache.ChainPhrases;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import dev.kubeskim.cache.View;
import dev.kubeskim.query.Caveats;
import dev.kubeskim.query.ResourceScope;
import io.vertx.core.http.HttpHeaders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Says how trimmed, how narrow and how fresh a read's caches are. It says nothing of a namespace or
 * a resource that {@code allowedOnly} has left out.
 */
record CacheHeaders(ReadExchange read, ApiExchange exchange) {
  private static final CharSequence TRIMMED = HttpHeaders.createOptimized("Skim-Trimmed");
  private static final CharSequence SCOPE = HttpHeaders.createOptimized("Skim-Scope");
  private static final CharSequence STALENESS = HttpHeaders.createOptimized("Skim-Staleness");

  private static final String STALE =
      "kube-skim is out of contact with the apiserver or behind it, so this " + ChainPhrases.STALE;
  private static final String STOPPED =
      "kube-skim is short of memory, so this " + ChainPhrases.STALE;

  /** Of warnings of one kind, or of names in a header. By default, nginx takes 4 KiB of headers. */
  private static final int MOST = 3;

  void set() {
    List<ResourceScope> told = new ArrayList<>(read.scope().resources());
    told.removeIf(ResourceScope::isHidden);
    setTrimmed(told);
    setScope(told);
    SyncStatus status = read.scope().status();
    if (status != null) {
      setFreshness(status);
    }
    String doubt = read.several() == null ? null : read.several().doubt();
    if (doubt != null) {
      exchange.warn(doubt);
    }
    List<String> absences = new ArrayList<>(0);
    for (ResourceScope each : told) {
      if (!each.attendance().leftOut().isEmpty()) {
        absences.add(named(each, each.absences()));
      }
    }
    warn(absences, "more resources have namespaces left out");
    Caveats caveats = read.caveats();
    if (caveats != null && caveats.isMidway()) {
      exchange.warn(
          "a namespace is joining or leaving the caches, so this may have only a part of it");
    }
    if (caveats != null && !caveats.absentPaths().isEmpty()) {
      warn(
          caveats.absentPaths().stream()
              .map(path -> "no object has " + path + ": is it misspelt?")
              .toList(),
          "more paths are in no object");
    }
  }

  private void setTrimmed(List<ResourceScope> told) {
    String trimmed =
        told.size() == 1
            ? told.get(0).shape().trimmed()
            : CacheShape.allTrimming(told.stream().map(each -> each.shape().trimmed()));
    if (!read.query().columns().isEmpty()) {
      exchange.setHeader(TRIMMED, trimmed.isEmpty() ? "fields" : trimmed + ",fields");
    } else if (!trimmed.isEmpty()) {
      exchange.setHeader(TRIMMED, trimmed);
    }
  }

  private void setScope(List<ResourceScope> told) {
    String scope = told.isEmpty() ? "" : scopeOf(told.get(0));
    for (int i = 1; i < told.size(); i++) {
      if (!scopeOf(told.get(i)).equals(scope)) {
        Stream<ResourceScope> narrow = told.stream().filter(each -> !scopeOf(each).isEmpty());
        scope = "mixed=" + narrow.limit(MOST).map(CacheHeaders::name).collect(joining("%2C"));
        break;
      }
    }
    if (!scope.isEmpty()) {
      exchange.setHeader(SCOPE, scope);
    }
  }

  private static String scopeOf(ResourceScope resource) {
    Set<String> allowed = resource.allowed();
    return allowed == null ? resource.shape().scope() : resource.shape().scopeWithin(allowed);
  }

  private void setFreshness(SyncStatus status) {
    Duration staleness = read.staleness(status);
    if (staleness != null) {
      exchange.setHeader(STALENESS, Long.toString(staleness.toSeconds()));
    }
    if (staleness != null && exchange.isChained() && !read.request().needsManyRights()) {
      // After the staleness, which holds for any later view too.
      ResourceScope scope = read.scope().only();
      List<View> views = scope.stores().stream().map(Store::view).filter(Objects::nonNull).toList();
      String name = read.request().info().attributesInChain().name();
      exchange.setHeader(
          ApiExchange.CHAIN,
          ChainHeader.of(scope.shape(), views, read.query().filter(), name).encode());
    }
    if (status.state() == SyncState.STALE) {
      exchange.warn(whyStale(status));
    }
  }

  private String whyStale(SyncStatus worst) {
    for (ResourceScope each : read.scope().resources()) {
      if (each.allowed() == null && each.status().state() == SyncState.STALE) {
        return (each.resource().shortage() == null ? STALE : STOPPED)
            + named(each, each.status().reason());
      }
    }
    return "this " + ChainPhrases.STALE + worst.reason();
  }

  private String named(ResourceScope resource, String text) {
    return read.query().manyKinds() ? name(resource) + ": " + text : text;
  }

  private static String name(ResourceScope scope) {
    return requireNonNull(scope.resource().type()).qualifiedName();
  }

  private void warn(List<String> warnings, String ofTheRest) {
    for (int i = 0; i < Math.min(MOST, warnings.size()); i++) {
      exchange.warn(warnings.get(i));
    }
    if (warnings.size() > MOST) {
      exchange.warn((warnings.size() - MOST) + " " + ofTheRest);
    }
  }
}
