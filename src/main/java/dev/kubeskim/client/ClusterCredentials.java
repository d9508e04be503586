package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Context;
import dev.kubeskim.kubeconfig.Loader;
import io.vertx.core.Vertx;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.InstantSource;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The apiserver's address and our credentials for it, which all clients share. */
@Singleton
public final class ClusterCredentials implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(ClusterCredentials.class);

  private final Vertx vertx;
  private final String userAgent;
  private final Cluster cluster;
  private final IdentityCache identities;
  private final @Nullable SharedConnections shared;
  private final ExecutorService blocking =
      Executors.newSingleThreadExecutor(task -> new Thread(task, "credentials"));

  @Inject
  public ClusterCredentials(
      Vertx vertx, @ConfigProperty(name = "quarkus.application.version") String version) {
    this(vertx, "kube-skim/" + version, Loader.ofProcess(), InstantSource.system());
  }

  public ClusterCredentials(Vertx vertx, String userAgent, Loader loader, InstantSource clock) {
    Context context = loader.load();
    OidcProvider oidc = new OidcProvider(vertx, loader.environment(), clock);
    this.vertx = vertx;
    this.userAgent = userAgent;
    this.cluster = context.cluster();
    this.identities =
        new IdentityCache(new Authenticator(loader, context, oidc)::fetch, blocking, clock);
    // client-go has the same switch, for proxies that mishandle HTTP/2.
    boolean offersHttp2 =
        cluster.server().isTls()
            && loader.environment().getOrDefault("DISABLE_HTTP2", "").isEmpty();
    this.shared =
        offersHttp2
            ? new SharedConnections(
                (tls, numbers) -> new SharedConnection(vertx, context.cluster(), tls, numbers),
                clock)
            : null;
    context.warnings().forEach(LOG::warn);
    LOG.infof("reading from %s", cluster);
  }

  /** The address, with no slash at the end. */
  public String url() {
    return cluster.server().toString();
  }

  public Cluster cluster() {
    return cluster;
  }

  /** A client with at most this many connections, which are its own. */
  public ClusterClient newClient(int maxConnections) {
    Route own = new OwnConnections(tls -> HttpClients.open(vertx, cluster, tls, maxConnections));
    return new ClusterClient(cluster, userAgent, identities, own);
  }

  /** A client for one GET at a time, which shares a connection if the server speaks HTTP/2. */
  public ClusterClient newSharingClient() {
    return shared == null
        ? newClient(1)
        : new ClusterClient(cluster, userAgent, identities, shared.newSeat());
  }

  @Override
  @PreDestroy
  public void close() {
    blocking.shutdownNow();
  }
}
