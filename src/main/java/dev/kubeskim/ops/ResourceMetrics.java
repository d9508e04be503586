package dev.kubeskim.ops;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.upstream.ResourceManager;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.search.Search;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** Keeps the {@code skim_resource_} metrics in step with the resources that are being served. */
@Singleton
record ResourceMetrics(MeterRegistry registry) {
  private static final String PREFIX = "skim.resource.";

  void follow(@Observes ResourceManager.Changed change) {
    for (CachedResource gone : change.removed()) {
      Search meters = Search.in(registry).tag("resource", gone.spec().name());
      meters.name(name -> name.startsWith(PREFIX)).meters().forEach(registry::remove);
    }
    change.added().forEach(this::register);
  }

  private void register(CachedResource resource) {
    Tags tags = Tags.of("resource", resource.spec().name());
    for (SyncState state : SyncState.values()) {
      Tags ofState = tags.and("state", state.toString());
      Supplier<Number> isIn = () -> resource.status().state() == state ? 1 : 0;
      gauge(ofState, "state", "1 for the state that the resource is in", isIn);
    }
    CachedResource.Counters counters = resource.counters();
    Supplier<Number> age = () -> staleness(resource);
    gauge(tags, "staleness.seconds", "Time since the apiserver confirmed the cache", age);
    gauge(tags, "objects", "Objects held", () -> resource.sum(Snapshot::size));
    gauge(tags, "held.bytes", "JSON held, after trimming", () -> resource.sum(Snapshot::bytes));
    gauge(tags, "max.bytes", "The limit on held bytes", resource::maxBytes);
    gauge(tags, "watchers", "Open watch streams", counters.watchers::sum);
    gauge(tags, "held.requests", "Requests waiting for a change", counters.heldRequests::sum);
    counter(tags, "received.bytes", "Bytes read from the apiserver", counters.receivedBytes);
    counter(tags, "events", "Watch events applied", counters.events);
    counter(tags, "relists", "Completed lists, the first included", counters.relists);
    counter(tags, "errors", "Failed attempts to list, watch or confirm", counters.errors);
    counter(tags, "snapshot.writes", "Whole snapshots written to disk", counters.snapshotWrites);
    counter(tags, "snapshot.errors", "Failed updates of the disk", counters.snapshotErrors);
  }

  private static double staleness(CachedResource resource) {
    Duration staleness = resource.status().staleness();
    return staleness == null ? Double.NaN : staleness.toMillis() / 1e3;
  }

  private void gauge(Tags tags, String name, String help, Supplier<Number> value) {
    Gauge.builder(PREFIX + name, value).description(help).tags(tags).register(registry);
  }

  private void counter(Tags tags, String name, String help, LongAdder count) {
    FunctionCounter.builder(PREFIX + name, count, LongAdder::sum)
        .description(help)
        .tags(tags)
        .register(registry);
  }
}
