package dev.kubeskim.upstream;

import dev.kubeskim.cache.Store;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A reflector's source: the apiserver, for one store. Each call blocks, and follows no rule. */
public interface ListerWatcher extends AutoCloseable {
  /** Makes the source for a store. */
  interface Factory {
    ListerWatcher open(Store store);
  }

  /** Takes a watch's events, in order. An {@code ERROR} event is thrown instead. */
  interface EventHandler {
    void onEvent(EventType type, long version, JsonValue object) throws UpstreamException;
  }

  JsonValue serverVersion() throws UpstreamException;

  /** The resource's type, or null if discovery lists no such resource. */
  @Nullable ResourceType discover() throws UpstreamException;

  /** Reads the page of a token, or the first page for null. Items are compact JSON. */
  ListMeta list(ResourceType type, @Nullable String token, Duration timeout, Consumer<byte[]> items)
      throws UpstreamException;

  /** Watches from a version, and returns when the apiserver ends the watch in good order. */
  void watch(ResourceType type, long version, long timeoutSeconds, EventHandler events)
      throws UpstreamException;

  /** Opens a watch and leaves it, to learn whether it would be refused. */
  void tryWatch(ResourceType type, long version) throws UpstreamException;

  /** The present resourceVersion, by a request that only succeeds while etcd answers. */
  long probe(ResourceType type) throws UpstreamException;

  @Override
  void close();
}
