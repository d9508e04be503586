package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.meta.ResourceType;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Discovery for a command, which has no Quarkus. It finds what a reflector would find. */
public final class ClusterLookup implements AutoCloseable {
  /** Somebody is waiting, and the command can do without an answer. */
  private static final Duration PATIENCE = Duration.ofSeconds(15);

  private final Vertx vertx;
  private final ClusterCredentials credentials;

  private ClusterLookup(Vertx vertx, ClusterCredentials credentials) {
    this.vertx = vertx;
    this.credentials = credentials;
  }

  /**
   * Connects as the service would. {@code version} is kube-skim's own.
   *
   * @throws SettingsException if there are no usable credentials
   */
  public static ClusterLookup open(String version) {
    FileSystemOptions noCache = new FileSystemOptions().setClassPathResolvingEnabled(false);
    Vertx vertx =
        Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setFileSystemOptions(noCache));
    try {
      return new ClusterLookup(vertx, new ClusterCredentials(vertx, version));
    } catch (SettingsException refused) {
      vertx.close();
      throw refused;
    }
  }

  /**
   * The resource's type, or null if the cluster has none such.
   *
   * @throws IOException with one line, if the cluster did not say
   */
  public @Nullable ResourceType find(ResourceSpec spec) throws IOException {
    FutureTask<@Nullable ResourceType> lookup = new FutureTask<>(() -> discover(spec));
    Thread thread = new Thread(lookup, "discovery");
    thread.setDaemon(true);
    thread.start();
    try {
      return lookup.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure(e);
    } catch (ExecutionException | TimeoutException e) {
      throw failure(e);
    } finally {
      lookup.cancel(true);
    }
  }

  private @Nullable ResourceType discover(ResourceSpec spec) throws UpstreamException {
    Store store = new CachedResource(spec, Ticker.systemTicker()).stores().get(0);
    try (ListerWatcher source = new ApiserverListerWatcher.Connector(credentials).open(store)) {
      return source.discover();
    }
  }

  private IOException failure(Exception cause) {
    UpstreamException why =
        cause.getCause() instanceof UpstreamException known
            ? known
            : UpstreamException.broken("discovery", cause);
    return new IOException(credentials.url() + ": " + why.getMessage(), cause);
  }

  @Override
  public void close() {
    credentials.close();
    vertx.close();
  }
}
