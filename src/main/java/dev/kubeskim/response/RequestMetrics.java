package dev.kubeskim.response;

import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.meta.Verb;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Counts requests. No label's value comes from a caller. */
@Singleton
public final class RequestMetrics {
  private record Series(String resource, Verb verb, int code) {}

  private final MeterRegistry registry;
  private final Map<Series, Counter> requests = new ConcurrentHashMap<>();

  RequestMetrics(MeterRegistry registry, BufferLimit buffers) {
    this.registry = registry;
    Gauge.builder("skim.buffered.bytes", buffers::used)
        .description("Memory held for responses that clients have not yet taken")
        .register(registry);
  }

  void count(String resource, Verb verb, int code) {
    requests.computeIfAbsent(new Series(resource, verb, code), this::register).increment();
  }

  private Counter register(Series series) {
    return Counter.builder("skim.requests")
        .description("Requests, counted when their status is known")
        .tag("resource", series.resource())
        .tag("verb", series.verb().toString())
        .tag("code", Integer.toString(series.code()))
        .register(registry);
  }
}
