package dev.kubeskim.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kubeskim.cache.Store;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher;
import io.quarkus.test.Mock;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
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
  public ListerWatcher open(Store store) {
    open.add(store);
    return new ListerWatcher() {
      @Override
      public JsonValue serverVersion() {
        return JsonValue.of(VERSION.getBytes(UTF_8));
      }

      @Override
      public ResourceType discover() {
        try {
          new CountDownLatch(1).await();
        } catch (InterruptedException removed) {
          Thread.currentThread().interrupt();
        }
        return null;
      }

      @Override
      public ListMeta list(
          ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items) {
        throw new UnsupportedOperationException();
      }

      @Override
      public void watch(ResourceType type, long version, long seconds, EventHandler events) {
        throw new UnsupportedOperationException();
      }

      @Override
      public Sample find(ResourceType type, ObjectKey key, long version) {
        throw new UnsupportedOperationException();
      }

      @Override
      public Sample probe(ResourceType type, long version) {
        throw new UnsupportedOperationException();
      }

      @Override
      public void disconnect() {}

      @Override
      public void close() {
        open.remove(store);
      }
    };
  }
}
