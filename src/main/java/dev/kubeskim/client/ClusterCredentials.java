package dev.kubeskim.client;

import dev.kubeskim.config.Settings;
import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Context;
import dev.kubeskim.kubeconfig.Loader;
import dev.kubeskim.kubeconfig.Upstream;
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

/** The apiserver, any upstream, and our credentials for them, which all clients share. */
@Singleton
public final class ClusterCredentials implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(ClusterCredentials.class);

  private final Endpoint apiserver;
  private final Endpoint upstream;
  private final ProxyClient asOurselves;
  private final ProxyClient asNobody;
  private final ExecutorService blocking =
      Executors.newSingleThreadExecutor(task -> new Thread(task, "credentials"));

  @Inject
  public ClusterCredentials(
      Vertx vertx,
      @ConfigProperty(name = "quarkus.application.version") String version,
      Settings settings) {
    this(
        vertx,
        "kube-skim/" + version,
        Loader.ofProcess(),
        Upstream.of(settings.skim(), System.getenv()),
        InstantSource.system());
  }

  public ClusterCredentials(Vertx vertx, String userAgent, Loader loader, InstantSource clock) {
    this(vertx, userAgent, loader, null, clock);
  }

  private ClusterCredentials(
      Vertx vertx, String userAgent, Loader loader, @Nullable Cluster other, InstantSource clock) {
    Context context = loader.load();
    Authenticator authenticator =
        new Authenticator(loader, context, new OidcProvider(vertx, loader.environment(), clock));
    // client-go has the same switch, for proxies that mishandle HTTP/2.
    boolean allowsHttp2 = loader.environment().getOrDefault("DISABLE_HTTP2", "").isEmpty();
    IdentityCache own = new IdentityCache(authenticator::fetch, blocking, clock);
    this.apiserver =
        new Endpoint("the apiserver", vertx, userAgent, context.cluster(), own, allowsHttp2, clock);
    this.asOurselves = new ProxyClient(vertx, context.cluster(), own);
    IdentityCache anonymous = new IdentityCache(authenticator::fetchAnonymous, blocking, clock);
    this.asNobody = new ProxyClient(vertx, context.cluster(), anonymous);
    if (other == null) {
      this.upstream = apiserver;
    } else {
      Upstream.checkAuthority(other);
      IdentityCache token = new IdentityCache(() -> authenticator.fetchFor(other), blocking, clock);
      this.upstream =
          new Endpoint("the upstream", vertx, userAgent, other, token, allowsHttp2, clock);
    }
    context.warnings().forEach(LOG::warn);
    LOG.infof("reading from %s", upstream.cluster());
  }

  public Cluster cluster() {
    return apiserver.cluster();
  }

  /** A client of the apiserver with at most this many connections, which are its own. */
  public ClusterClient newClient(int maxConnections) {
    return apiserver.newClient(maxConnections);
  }

  public Endpoint apiserver() {
    return apiserver;
  }

  /** Where discovery, lists, probes and watches go: {@code skim.upstream}, or the apiserver. */
  public Endpoint upstream() {
    return upstream;
  }

  /** For forwarded requests that are to have our rights. */
  public ProxyClient asOurselves() {
    return asOurselves;
  }

  /** For those that bring a token. It shares no header, connection or TLS session with ours. */
  public ProxyClient asNobody() {
    return asNobody;
  }

  /** Whether {@code skim.upstream} is set. */
  public boolean hasUpstream() {
    return !upstream.equals(apiserver);
  }

  @Override
  @PreDestroy
  public void close() {
    blocking.shutdownNow();
  }
}
