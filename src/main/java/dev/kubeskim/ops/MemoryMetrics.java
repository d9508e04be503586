package dev.kubeskim.ops;

import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.Memos;
import dev.kubeskim.transport.Connections;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/** The metrics of the memory that all resources and clients share. */
@Singleton
final class MemoryMetrics {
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

  void exportClients(
      @Observes StartupEvent event,
      ClientMemory memory,
      BufferLimit buffers,
      Memos memos,
      Connections connections,
      MeterRegistry registry) {
    FunctionCounter.builder("skim.clients.shed", memory, ClientMemory::shed)
        .description("Clients that were cut off because memory was short")
        .register(registry);
    Gauge.builder("skim.client.memory.bytes", memory::used)
        .description("Memory held for connections, requests, streams and responses on the heap")
        .register(registry);
    Gauge.builder("skim.client.memory.max.bytes", memory::limit)
        .description("The limit of the memory for clients")
        .register(registry);
    Gauge.builder("skim.memo.bytes", memos::used)
        .description("Memory held for the field values and items that queries have worked out")
        .register(registry);
    Gauge.builder("skim.connections", connections::count)
        .description("Open connections to all ports")
        .register(registry);
    Gauge.builder("skim.buffered.bytes", buffers::used)
        .description("Memory held for responses that clients have not yet taken")
        .register(registry);
  }
}
