package dev.kubeskim.upstream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher.ListOptions;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A store's source for a command, which waits for each answer. It has threads of its own. */
final class BlockingSource implements AutoCloseable {
  private final ScheduledExecutorService threads = new ReflectorThreads("source", 2);
  private final TaskQueue tasks = new TaskQueue(threads);
  private final Sources sources;
  private final ListerWatcher source;

  BlockingSource(ClusterCredentials credentials, Store store) {
    this.sources = new Sources(credentials);
    this.source = sources.forResource(store.resource(), threads).open(store, tasks);
  }

  /** The resource's type, or null if discovery lists no such resource. */
  @Nullable ResourceType discover(Duration patience) {
    return await(
            Discovery.PHASE, () -> source.discover().orTimeout(patience.toMillis(), MILLISECONDS))
        .orElse(null);
  }

  ListMeta list(ResourceType type, ListOptions options, Duration timeout, Consumer<byte[]> items) {
    return await("list", () -> source.list(type, options, timeout, items));
  }

  /** The shape of the kube-skim that gave the latest answer, if one did. */
  @Nullable UpstreamShape upstream() {
    return Chain.shapeOf(source.report());
  }

  private <T> T await(String phase, Supplier<CompletableFuture<T>> call) {
    try {
      return Futures.done().thenComposeAsync(unused -> call.get(), tasks).get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UpstreamException(UpstreamException.BROKEN, "interrupted");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException thrown
          ? thrown
          : UpstreamException.broken(phase, e);
    }
  }

  @Override
  public void close() {
    tasks.execute(source::close);
    sources.close();
    TaskQueue.stop(threads);
  }
}
