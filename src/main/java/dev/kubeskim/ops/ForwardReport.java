package dev.kubeskim.ops;

import dev.kubeskim.config.Settings;
import dev.kubeskim.forward.ForwardCounts;
import dev.kubeskim.forward.Route;
import dev.kubeskim.json.Json;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.prometheus.client.Collector;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.CounterMetricFamily;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What has been forwarded, as metrics and for the status page. */
@Singleton
final class ForwardReport extends Collector {
  /** What has no name, cannot be watched, or must be read fresh. */
  private static final Pattern UNFIT =
      Pattern.compile(
          ForwardCounts.OTHER
              + "|componentstatuses\\.v1|.*\\.metrics\\.k8s\\.io|leases\\.\\w+\\.coordination\\.k8s\\.io");

  private final Settings settings;
  private final ForwardCounts counts;

  ForwardReport(Settings settings, ForwardCounts counts) {
    this.settings = settings;
    this.counts = counts;
  }

  void export(@Observes StartupEvent event, CollectorRegistry collectors, MeterRegistry registry) {
    collectors.register(this);
    FunctionCounter.builder("skim.forward.unanswered", counts.unanswered(), LongAdder::sum)
        .description("Forwarded requests that got no answer from the apiserver")
        .register(registry);
    FunctionCounter.builder("skim.forward.late.writes", counts.lateWrites(), LongAdder::sum)
        .description("Writes that were answered before the cache was seen to have them")
        .register(registry);
    Gauge.builder("skim.forward.streams", counts.streams()::sum)
        .description("Forwarded watches and followed logs that are open")
        .register(registry);
  }

  @Override
  public List<MetricFamilySamples> collect() {
    CounterMetricFamily requests =
        new CounterMetricFamily(
            "skim_forward_requests_total",
            "Forwarded requests that the apiserver answered",
            List.of("reason", "resource", "verb"));
    counts.forEach(
        (kind, count) ->
            requests.addMetric(
                List.of(kind.reason().toString(), kind.resource(), kind.verb().toString()),
                (double) count));
    return List.of(requests);
  }

  /** The most frequent come first. */
  Map<String, Object> json() {
    List<Map.Entry<ForwardCounts.Kind, Long>> all = new ArrayList<>();
    counts.forEach((kind, count) -> all.add(Map.entry(kind, count)));
    all.sort(Map.Entry.comparingByValue(Comparator.reverseOrder()));
    return Json.object(
        "mode", settings.skim().forward().name().toLowerCase(Locale.ROOT),
        "streams", counts.streams().sum(),
        "unanswered", counts.unanswered().sum(),
        "lateWrites", counts.lateWrites().sum(),
        "requests", all.stream().map(each -> row(each.getKey(), each.getValue())).toList());
  }

  private static Map<String, Object> row(ForwardCounts.Kind kind, long count) {
    return Json.object(
        "resource", kind.resource(),
        "verb", kind.verb().toString(),
        "reason", kind.reason().toString(),
        "count", count,
        "setting", settingFor(kind));
  }

  /** The line that would have a cache answer these. Its NAME has the group, so no two collide. */
  private static @Nullable String settingFor(ForwardCounts.Kind kind) {
    String resource = kind.resource();
    return kind.reason() == Route.Reason.UNCACHED && !UNFIT.matcher(resource).matches()
        ? "skim.resources.%s.resource=%s".formatted(resource.replace('.', '-'), resource)
        : null;
  }
}
