package dev.kubeskim.ops;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.CachedResource.Counters;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Shortage;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.SyncStatus;
import io.prometheus.client.Collector;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.CounterMetricFamily;
import io.prometheus.client.GaugeMetricFamily;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/**
 * The {@code skim_resource_} metrics, read from the catalog at each scrape. So they are always
 * those of the resources that are being served, and hold no memory between scrapes. Micrometer
 * would keep a meter for each series, and there are about 20 of them for each resource.
 */
@Singleton
final class ResourceMetrics extends Collector {
  private static final String PREFIX = "skim_resource_";
  private static final List<String> BY_RESOURCE = List.of("resource");

  /** A resource, with what several of its series need. */
  private record Row(CachedResource resource, SyncStatus status, List<String> labels) {
    static Row of(CachedResource resource) {
      return new Row(resource, resource.status(), List.of(resource.spec().name()));
    }

    double neededBytes() {
      Shortage shortage = resource.shortage();
      return shortage == null ? 0 : shortage.need().heapBytes();
    }

    double stalenessSeconds() {
      Duration staleness = status.staleness();
      return staleness == null ? Double.NaN : staleness.toMillis() / 1e3;
    }
  }

  private final Catalog catalog;

  ResourceMetrics(Catalog catalog) {
    this.catalog = catalog;
  }

  void export(@Observes StartupEvent event, CollectorRegistry collectors) {
    collectors.register(this);
  }

  @Override
  public List<MetricFamilySamples> collect() {
    Scrape of = new Scrape(catalog.resources().stream().map(Row::of).toList());
    return List.of(
        of.states(),
        of.gauge(
            "staleness_seconds",
            "Time since the apiserver confirmed the cache",
            Row::stalenessSeconds),
        of.gauge("objects", "Objects held", row -> row.resource().sum(Snapshot::size)),
        of.gauge(
            "held_bytes", "JSON held, after trimming", row -> row.resource().sum(Snapshot::bytes)),
        of.gauge("max_bytes", "The limit on held bytes", row -> row.resource().maxBytes()),
        of.gauge(
            "heap_bytes",
            "Heap taken from the pool, with labels and indexes",
            row -> row.resource().sum(Snapshot::heapBytes)),
        of.gauge("needed_bytes", "Heap needed, while it is refused memory", Row::neededBytes),
        of.gauge(
            "namespaces_left_out",
            "Optional namespaces that cannot be listed",
            row -> row.resource().attendance().leftOut().size()),
        of.headCount("watchers", "Open watch streams", all -> all.watchers),
        of.headCount("held_requests", "Requests waiting for a change", all -> all.heldRequests),
        of.total("received_bytes", "Bytes read from the apiserver", all -> all.receivedBytes),
        of.total("events", "Watch events applied", all -> all.events),
        of.total("relists", "Completed lists, the first included", all -> all.relists),
        of.total("errors", "Failed attempts to list, watch or confirm", all -> all.errors),
        of.total("snapshot_writes", "Whole snapshots written to disk", all -> all.snapshotWrites),
        of.total("snapshot_errors", "Failed updates of the disk", all -> all.snapshotErrors));
  }

  private record Scrape(List<Row> rows) {
    MetricFamilySamples states() {
      GaugeMetricFamily family =
          new GaugeMetricFamily(
              PREFIX + "state",
              "1 for the state that the resource is in",
              List.of("resource", "state"));
      for (SyncState state : SyncState.values()) {
        String label = state.toString();
        for (Row row : rows) {
          family.addMetric(
              List.of(row.resource().spec().name(), label), row.status().state() == state ? 1 : 0);
        }
      }
      return family;
    }

    MetricFamilySamples gauge(String name, String help, ToDoubleFunction<Row> value) {
      GaugeMetricFamily family = new GaugeMetricFamily(PREFIX + name, help, BY_RESOURCE);
      rows.forEach(row -> family.addMetric(row.labels(), value.applyAsDouble(row)));
      return family;
    }

    MetricFamilySamples headCount(String name, String help, Function<Counters, LongAdder> count) {
      return gauge(name, help, row -> count.apply(row.resource().counters()).doubleValue());
    }

    MetricFamilySamples total(String name, String help, Function<Counters, LongAdder> count) {
      CounterMetricFamily family = new CounterMetricFamily(PREFIX + name, help, BY_RESOURCE);
      for (Row row : rows) {
        family.addMetric(row.labels(), count.apply(row.resource().counters()).doubleValue());
      }
      return family;
    }
  }
}
