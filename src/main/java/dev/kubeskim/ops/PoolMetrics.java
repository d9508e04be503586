package dev.kubeskim.ops;

import dev.kubeskim.cache.ObjectPool;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/** The metrics of the memory that all resources share. */
@Singleton
final class PoolMetrics {
  void export(@Observes StartupEvent event, ObjectPool pool, MeterRegistry registry) {
    Gauge.builder("skim.pool.bytes", pool::used)
        .description("Heap that all resources' objects take, with labels and indexes")
        .register(registry);
    Gauge.builder("skim.pool.max.bytes", pool::size)
        .description("The size of the pool")
        .register(registry);
    Gauge.builder("skim.pool.listing.bytes", pool::gathered)
        .description("Heap that lists under way take beside the pool")
        .register(registry);
    Gauge.builder("skim.change.log.bytes", pool.logs()::used)
        .description("Heap that all change logs take")
        .register(registry);
    Gauge.builder("skim.change.log.max.bytes", pool.logs()::size)
        .description("The limit of all change logs together")
        .register(registry);
  }
}
