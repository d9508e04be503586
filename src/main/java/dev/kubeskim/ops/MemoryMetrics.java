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
import java.util.function.Supplier;

/** The metrics of the memory that all resources and clients share. */
@Singleton
record MemoryMetrics(MeterRegistry registry) {
  void export(@Observes StartupEvent event, ObjectPool pool) {
    gauge(
        "skim.pool.bytes",
        pool::used,
        "Heap that all resources' objects take, with labels and indexes");
    gauge("skim.pool.max.bytes", pool::size, "The size of the pool");
    gauge(
        "skim.pool.listing.bytes",
        pool::gathered,
        "Heap that lists under way take beside the pool");
    gauge("skim.change.log.bytes", pool.logs()::used, "Heap that all change logs take");
    gauge("skim.change.log.max.bytes", pool.logs()::size, "The limit of all change logs together");
  }

  void exportClients(
      @Observes StartupEvent event,
      ClientMemory memory,
      BufferLimit buffers,
      Memos memos,
      Connections connections) {
    FunctionCounter.builder("skim.clients.shed", memory, ClientMemory::shed)
        .description("Clients that were cut off because memory was short")
        .register(registry);
    gauge(
        "skim.client.memory.bytes",
        memory::used,
        "Memory held for connections, requests, streams and responses on the heap");
    gauge("skim.client.memory.max.bytes", memory::limit, "The limit of the memory for clients");
    gauge(
        "skim.memo.bytes",
        memos::used,
        "Memory held for the field values and items that queries have worked out");
    gauge("skim.connections", connections::count, "Open connections to all ports");
    gauge(
        "skim.buffered.bytes",
        buffers::used,
        "Memory held for responses that clients have not yet taken");
  }

  private void gauge(String name, Supplier<Number> value, String description) {
    Gauge.builder(name, value).description(description).register(registry);
  }
}
