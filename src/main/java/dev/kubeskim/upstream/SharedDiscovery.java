package dev.kubeskim.upstream;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Discovery for all stores. After a start or an outage they all want it at once, and mostly the
 * same documents. Any thread may ask. The futures complete in tasks of its own queue.
 */
final class SharedDiscovery {
  /** A CRD may have a megabyte, and is held whole while it is read. */
  private static final int READS_AT_ONCE = 4;

  /** An idle connection may die unnoticed, and would then hold up the next recovery. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private final TaskQueue tasks;
  private final ApiserverClient client;
  private final Turns turns = new Turns(READS_AT_ONCE, READS_AT_ONCE);
  private final Coalescer<String, JsonValue> documents;
  private final Coalescer<CachedResource, Optional<ResourceType>> types;
  private TaskQueue.@Nullable Timer hangUp;

  SharedDiscovery(ClusterCredentials credentials, TaskQueue tasks) {
    this.tasks = tasks;
    this.client = new ApiserverClient(credentials, tasks);
    this.documents = new Coalescer<>(tasks::after);
    this.types = new Coalescer<>(tasks::after);
  }

  CompletableFuture<JsonValue> serverVersion(CachedResource resource) {
    return inQueue(() -> discovery(resource).serverVersion());
  }

  /** The resource's type, or empty if discovery lists no such resource. */
  CompletableFuture<Optional<ResourceType>> find(CachedResource resource) {
    return inQueue(() -> types.get(resource, () -> discovery(resource).find()));
  }

  void close() {
    tasks.execute(client::close);
  }

  private <T> CompletableFuture<T> inQueue(Supplier<CompletableFuture<T>> work) {
    return Futures.done().thenComposeAsync(unused -> work.get(), tasks);
  }

  private Discovery discovery(CachedResource resource) {
    return new Discovery(
        path -> documents.get(path, () -> read(path, resource)),
        resource.spec().resource(),
        resource.type());
  }

  private CompletableFuture<JsonValue> read(String path, CachedResource asker) {
    Request request = new Request(Discovery.PHASE, path, false, asker.spec().freshFor());
    return client
        .getInTurn(turns, request, Replies::document, asker.counters().receivedBytes::add)
        .whenComplete((document, failure) -> linger());
  }

  private void linger() {
    if (hangUp != null) {
      hangUp.cancel();
    }
    hangUp = tasks.after(LINGER, client::hangUp);
  }
}
