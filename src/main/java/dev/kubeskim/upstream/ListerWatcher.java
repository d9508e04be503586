package dev.kubeskim.upstream;

import dev.kubeskim.cache.Store;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A reflector's source: the apiserver, for one store. Each call blocks, and follows no rule. */
public interface ListerWatcher extends AutoCloseable {
  /** In place of a version: the present, which the apiserver can only tell while etcd answers. */
  long NOW = 0;

  /** In place of a version: the one that the watch cache has reached. */
  long CACHED = -1;

  /** Makes the source for a store. */
  interface Factory {
    ListerWatcher open(Store store);
  }

  /** Takes a watch's events, in order. An {@code ERROR} event is thrown instead. */
  interface EventHandler {
    void onEvent(EventType type, long version, JsonValue object) throws UpstreamException;
  }

  /**
   * What a list request asks for.
   *
   * @param paged whether the reply is limited to one page
   * @param token the page's {@code continue} token, or null for the first
   * @param notOlderThan {@link #NOW}, or a version that lets the watch cache answer
   */
  record ListOptions(boolean paged, @Nullable String token, long notOlderThan) {}

  /**
   * The reply to a list with {@code limit=1}.
   *
   * @param count how many objects the whole list has, if the reply tells
   * @param item the first of them, or missing
   */
  record Sample(long version, @Nullable Long count, JsonValue item) {}

  JsonValue serverVersion() throws UpstreamException;

  /** The resource's type, or null if discovery lists no such resource. */
  @Nullable ResourceType discover() throws UpstreamException;

  /** Reads one page, or a whole list. Items are compact JSON. */
  ListMeta list(ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items)
      throws UpstreamException;

  /** Watches from a version, and returns when the apiserver ends the watch in good order. */
  void watch(ResourceType type, long version, long timeoutSeconds, EventHandler events)
      throws UpstreamException;

  /** The collection at exactly this version. The store's selectors would make that a full scan. */
  Sample probe(ResourceType type, long version) throws UpstreamException;

  /** One object at exactly this version, if it then existed and matched the store's selectors. */
  Sample find(ResourceType type, ObjectKey key, long version) throws UpstreamException;

  /** Has the next request open a new connection, which may lead to another apiserver. */
  void disconnect();

  @Override
  void close();
}
