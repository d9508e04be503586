package dev.kubeskim.upstream;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Store;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ObjectKey;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A reflector's source: the apiserver, for one store. It follows no rule, and never blocks. Only
 * tasks of the store's queue may call it. Items, events and the end of each future come in such
 * tasks too. What goes wrong upstream is an {@link UpstreamException}.
 */
public interface ListerWatcher extends AutoCloseable {
  /** In place of a version: the present, which the apiserver can only tell while etcd answers. */
  long NOW = 0;

  /** In place of a version: the one that the watch cache has reached. */
  long CACHED = -1;

  /** Makes sources. What they do together runs on the given threads. */
  interface Factory {
    Opener forResource(CachedResource resource, ScheduledExecutorService threads);
  }

  /** Makes the source for each store of one resource. */
  interface Opener {
    ListerWatcher open(Store store, TaskQueue tasks);
  }

  /** Takes a watch's events, in order. An {@code ERROR} event fails the watch instead. */
  interface EventHandler {
    /** The version is the object's, and is a number. */
    void onEvent(EventType type, String version, JsonValue object);

    /** The headers have come, so there is a new {@link #report}. This may fail the watch. */
    default void onOpen() {}
  }

  /**
   * What a list request asks for.
   *
   * @param paged whether the reply is limited to one page
   * @param token the page's {@code continue} token, or null for the first
   * @param notOlderThan {@link #NOW}, or a version that lets the watch cache answer
   * @param namespace one of the store's, or null for all that it has
   */
  record ListOptions(
      boolean paged, @Nullable String token, long notOlderThan, @Nullable String namespace) {
    ListOptions(boolean paged, @Nullable String token, long notOlderThan) {
      this(paged, token, notOlderThan, null);
    }
  }

  /**
   * The reply to a list with {@code limit=1}.
   *
   * @param count how many objects the whole list has, if the reply tells
   * @param item the first of them, or missing
   */
  record Sample(long version, @Nullable Long count, JsonValue item) {}

  CompletableFuture<JsonValue> serverVersion();

  /** The resource's type, or empty if discovery lists no such resource. */
  CompletableFuture<Optional<ResourceType>> discover();

  /** Reads one page, or a whole list. Items are compact JSON. */
  CompletableFuture<ListMeta> list(
      ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items);

  /** Watches from a version, and completes when the apiserver ends the watch in good order. */
  CompletableFuture<Void> watch(
      ResourceType type, long version, long timeoutSeconds, EventHandler events);

  /**
   * The collection at exactly this version. The store's selectors would make that a full scan. A
   * kube-skim gives only the version.
   */
  CompletableFuture<Sample> probe(ResourceType type, long version);

  /** One object at exactly this version, if it then existed and matched the store's selectors. */
  CompletableFuture<Sample> find(ResourceType type, ObjectKey key, long version);

  /** What the latest list, watch or probe said of its server. Null unless that is a kube-skim. */
  default @Nullable Report report() {
    return null;
  }

  /** Why discovery would not list a resource, and what to do. */
  default String explainAbsence(ResourceName resource) {
    return "the apiserver does not serve " + resource + ": is its CRD installed?";
  }

  /** Whether a read since the last watch took another connection, and perhaps another apiserver. */
  boolean hasMovedSinceWatch();

  /** Has the next request open a new connection, which may lead to another apiserver. */
  void disconnect();

  /** Gives up every call that is under way. Their futures have failed as cancelled on return. */
  void cancel();

  @Override
  void close();
}
