package dev.kubeskim.ops;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.State;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** The {@code skim_resource_} metrics of one resource. */
public final class ResourceMetrics {
  private final CachedResource resource;
  private final MeterRegistry registry;
  private final Tags tags;

  private ResourceMetrics(CachedResource resource, MeterRegistry registry) {
    this.resource = resource;
    this.registry = registry;
    this.tags = Tags.of("resource", resource.spec().name());
  }

  public static void register(Catalog catalog, MeterRegistry registry) {
    catalog.resources().forEach(resource -> new ResourceMetrics(resource, registry).register());
  }

  private void register() {
    for (State state : State.values()) {
      Gauge.builder("skim.resource.state", () -> resource.status().state() == state ? 1 : 0)
          .description("1 for the state that the resource is in")
          .tags(tags.and("state", state.toString()))
          .register(registry);
    }
    CachedResource.Counters counters = resource.counters();
    gauge("staleness.seconds", "Time since the apiserver confirmed the cache", this::staleness);
    gauge("objects", "Objects held", () -> resource.sum(Snapshot::size));
    gauge("held.bytes", "JSON held, after trimming", () -> resource.sum(Snapshot::bytes));
    gauge("max.bytes", "The limit on held bytes", () -> resource.spec().maxBytes());
    gauge("watchers", "Open watch streams", counters.watchers()::sum);
    gauge("held.requests", "Requests waiting for a change", counters.heldRequests()::sum);
    counter("received.bytes", "Bytes read from the apiserver", counters.receivedBytes());
    counter("events", "Watch events applied", counters.events());
    counter("relists", "Completed lists, the first included", counters.relists());
    counter("errors", "Failed attempts to list, watch or confirm", counters.errors());
  }

  private double staleness() {
    Duration staleness = resource.status().staleness();
    return staleness == null ? Double.NaN : staleness.toMillis() / 1e3;
  }

  private void gauge(String name, String help, Supplier<Number> value) {
    Gauge.builder("skim.resource." + name, value).description(help).tags(tags).register(registry);
  }

  private void counter(String name, String help, LongAdder count) {
    FunctionCounter.builder("skim.resource." + name, count, LongAdder::sum)
        .description(help)
        .tags(tags)
        .register(registry);
  }
}
