package dev.kubeskim.response;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.RequestCounts;
import io.prometheus.client.Collector;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.CounterMetricFamily;
import jakarta.annotation.PostConstruct;
import jakarta.inject.Singleton;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Exports the counts of requests. No label's value comes from a caller. Each resource holds its own
 * counts, so they go when it goes, and a request that outlives it cannot bring them back.
 */
@Singleton
public final class RequestMetrics extends Collector {
  /** The requests that ended before they were matched to a resource. */
  final RequestCounts unmatched = new RequestCounts();

  private final Catalog catalog;
  private final CollectorRegistry collectors;

  RequestMetrics(Catalog catalog, CollectorRegistry collectors) {
    this.catalog = catalog;
    this.collectors = collectors;
  }

  @PostConstruct
  void export() {
    collectors.register(this);
  }

  @Override
  public List<MetricFamilySamples> collect() {
    // A resource may be called "none", and a scrape must not have a series twice.
    Map<List<String>, Long> series = new LinkedHashMap<>();
    add("none", unmatched, series);
    for (CachedResource resource : catalog.resources()) {
      add(resource.spec().name(), resource.counters().requests, series);
    }
    CounterMetricFamily requests =
        new CounterMetricFamily(
            "skim_requests_total",
            "Requests, counted when their status is known",
            List.of("code", "resource", "verb"));
    series.forEach(requests::addMetric);
    return List.of(requests);
  }

  private static void add(String resource, RequestCounts counts, Map<List<String>, Long> series) {
    counts.forEach(
        (outcome, count) -> {
          String code = Integer.toString(outcome.code());
          series.merge(List.of(code, resource, outcome.verb().toString()), count, Long::sum);
        });
  }
}
