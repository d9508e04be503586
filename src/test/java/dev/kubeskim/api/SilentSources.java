package dev.kubeskim.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Store;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher;
import io.quarkus.test.Mock;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;

/** An apiserver that never answers discovery, which leaves the test as each store's one writer. */
@Mock
@Singleton
public final class SilentSources implements ListerWatcher.Factory {
  static final String VERSION = "{\"major\":\"1\",\"minor\":\"34\"}";

  private final Set<Store> open = ConcurrentHashMap.newKeySet();

  /** The stores whose source has been opened and not closed. */
  public Set<Store> openStores() {
    return Set.copyOf(open);
  }

  @Override
  public ListerWatcher.Opener forResource(
      CachedResource resource, ScheduledExecutorService threads) {
    return (store, tasks) -> open(store);
  }

  private ListerWatcher open(Store store) {
    open.add(store);
    return new ListerWatcher() {
      @Override
      public CompletableFuture<JsonValue> serverVersion() {
        return completedFuture(JsonValue.of(VERSION.getBytes(UTF_8)));
      }

      @Override
      public CompletableFuture<Optional<ResourceType>> discover() {
        return new CompletableFuture<>();
      }

      @Override
      public CompletableFuture<ListMeta> list(
          ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items) {
        throw new UnsupportedOperationException();
      }

      @Override
      public CompletableFuture<Void> watch(
          ResourceType type, long version, long seconds, EventHandler events) {
        throw new UnsupportedOperationException();
      }

      @Override
      public CompletableFuture<Sample> find(ResourceType type, ObjectKey key, long version) {
        throw new UnsupportedOperationException();
      }

      @Override
      public CompletableFuture<Sample> probe(ResourceType type, long version) {
        throw new UnsupportedOperationException();
      }

      @Override
      public boolean hasMovedSinceWatch() {
        return false;
      }

      @Override
      public void disconnect() {}

      @Override
      public void cancel() {}

      @Override
      public void close() {
        open.remove(store);
      }
    };
  }
}
