package dev.kubeskim.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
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

  /** With an upstream, a start does not wait longer than this for the apiserver's columns. */
  private static final Duration DEFINITION_TIME = Duration.ofSeconds(3);

  /** With an upstream, the least time between two reads of a known resource's CRD. */
  private static final Duration DEFINITION_LIFE = Duration.ofMinutes(30);

  private static final int MOST_DEFINITIONS = 10_000;

  private final TaskQueue tasks;
  private final ApiserverClient client;

  /** Null unless {@link #client} leads to an upstream, which has no CRDs. */
  private final @Nullable ApiserverClient apiserver;

  private final Cache<String, Boolean> answeredDefinitions =
      Caffeine.newBuilder()
          .maximumSize(MOST_DEFINITIONS)
          .expireAfterWrite(DEFINITION_LIFE)
          .executor(Runnable::run)
          .build();
  private final Turns turns = new Turns(READS_AT_ONCE, READS_AT_ONCE);
  private final Coalescer<String, JsonValue> documents;
  private final Coalescer<CachedResource, Optional<ResourceType>> types;
  private TaskQueue.@Nullable Timer hangUp;

  SharedDiscovery(ClusterCredentials credentials, TaskQueue tasks) {
    this.tasks = tasks;
    this.client = new ApiserverClient(credentials.upstream(), tasks);
    this.apiserver =
        credentials.hasUpstream() ? new ApiserverClient(credentials.apiserver(), tasks) : null;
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
    tasks.execute(() -> forEachClient(ApiserverClient::close));
  }

  private <T> CompletableFuture<T> inQueue(Supplier<CompletableFuture<T>> work) {
    return Futures.done().thenComposeAsync(unused -> work.get(), tasks);
  }

  private Discovery discovery(CachedResource resource) {
    return new Discovery(
        path -> document(path, resource), resource.spec().resource(), resource.type());
  }

  private CompletableFuture<JsonValue> document(String path, CachedResource asker) {
    return apiserver != null && path.startsWith(Discovery.DEFINITIONS)
        ? definition(apiserver, path, asker)
        : documents.get(path, () -> read(client, path, asker.spec().freshFor(), asker));
  }

  /**
   * A CRD only adds columns. So a chain works without the apiserver, and a thousand sidecars do not
   * turn to it each time that a replica of their upstream stops.
   */
  private CompletableFuture<JsonValue> definition(
      ApiserverClient server, String path, CachedResource asker) {
    if (asker.type() != null && answeredDefinitions.getIfPresent(path) != null) {
      return completedFuture(JsonValue.MISSING);
    }
    return Futures.catching(
        documents
            .get(path, () -> read(server, path, DEFINITION_TIME, asker))
            .thenApply(crd -> answered(path, crd)),
        e -> completedFuture(e.isOutage() ? JsonValue.MISSING : answered(path, JsonValue.MISSING)));
  }

  private JsonValue answered(String path, JsonValue definition) {
    answeredDefinitions.put(path, true);
    return definition;
  }

  private void forEachClient(Consumer<ApiserverClient> action) {
    action.accept(client);
    if (apiserver != null) {
      action.accept(apiserver);
    }
  }

  private CompletableFuture<JsonValue> read(
      ApiserverClient server, String path, Duration timeout, CachedResource asker) {
    Request request = new Request(Discovery.PHASE, path, false, timeout);
    return server
        .getInTurn(turns, request, Replies::document, asker.counters().receivedBytes::add)
        .whenComplete((document, failure) -> linger());
  }

  private void linger() {
    if (hangUp != null) {
      hangUp.cancel();
    }
    hangUp = tasks.after(LINGER, () -> forEachClient(ApiserverClient::hangUp));
  }
}
