package dev.kubeskim;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.api.Api;
import dev.kubeskim.auth.Access;
import dev.kubeskim.auth.AuthSettings;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.ops.ResourceMetrics;
import dev.kubeskim.ops.StatusPage;
import dev.kubeskim.upstream.Reflectors;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.vertx.http.HttpServerOptionsCustomizer;
import io.quarkus.vertx.http.ManagementInterface;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Wires the parts together, and starts and stops them with Quarkus. */
@Singleton
final class Service implements HttpServerOptionsCustomizer {
  private static final Logger LOG = Logger.getLogger(Service.class);

  /** Ahead of Quarkus's own routes, so that nothing on the API port gets past the guards. */
  private static final int API_ROUTE_ORDER = -1000;

  private record Prepared(Settings settings, Cluster cluster, Catalog catalog) {}

  private static @Nullable Prepared prepared;

  private final Vertx vertx;
  private final MeterRegistry registry;
  private final Catalog catalog = prepared().catalog();
  private final Cluster cluster = prepared().cluster();
  private final ExecutorService credentials =
      Executors.newFixedThreadPool(2, task -> new Thread(task, "credentials"));
  private final HeapKeeper heapKeeper = new HeapKeeper();
  private final Api api;
  private @Nullable Reflectors reflectors;

  Service(Vertx vertx, MeterRegistry registry) {
    this.vertx = vertx;
    this.registry = registry;
    Settings settings = prepared().settings();
    AuthSettings auth = settings.auth();
    Access access =
        auth == null
            ? null
            : new Access(auth, cluster.url(), cluster.newClient(vertx, credentials), credentials);
    this.api = new Api(catalog, settings.limits(), access, settings.onLoopback(), vertx, registry);
  }

  /** Hands over what the command line has checked, before Quarkus starts. */
  static void prepare(Settings settings, Cluster cluster) {
    prepared = new Prepared(settings, cluster, new Catalog(settings.resources()));
  }

  private static Prepared prepared() {
    return requireNonNull(prepared, "start with dev.kubeskim.Main");
  }

  @Produces
  @Singleton
  Catalog catalog() {
    return catalog;
  }

  void route(@Observes Router router) {
    router.route().order(API_ROUTE_ORDER).handler(api);
    LOG.infof("reading from %s", cluster.url());
    reflectors =
        new Reflectors(catalog, cluster.url(), () -> cluster.newClient(vertx, credentials));
  }

  void manage(@Observes ManagementInterface management) {
    new StatusPage(catalog).register(management.router());
  }

  void start(@Observes StartupEvent event) {
    ResourceMetrics.register(catalog, registry);
  }

  /** Readiness is down from here. Streams go on until the Service has had time to notice. */
  void stopping(
      @Observes ShutdownDelayInitiatedEvent event,
      @ConfigProperty(name = "quarkus.shutdown.delay") Optional<Duration> delay) {
    vertx.setTimer(Math.max(1, delay.orElse(Duration.ZERO).toMillis()), id -> api.drain());
  }

  void stop(@Observes ShutdownEvent event) {
    if (reflectors != null) {
      reflectors.close();
    }
    api.close();
    credentials.shutdownNow();
    heapKeeper.close();
  }

  @Override
  public void customizeHttpServer(HttpServerOptions options) {
    // Keep-alive finds watchers that vanished. A compressor for each would cost more than they do.
    options
        .setTcpKeepAlive(true)
        .setPerMessageWebSocketCompressionSupported(false)
        .setPerFrameWebSocketCompressionSupported(false);
  }

  @Override
  public void customizeHttpsServer(HttpServerOptions options) {
    customizeHttpServer(options);
    // BoringSSL encrypts off the heap, where the JDK's TLS makes garbage of every byte.
    if (options.getKeyCertOptions() != null && OpenSSLEngineOptions.isAvailable()) {
      options.setSslEngineOptions(new OpenSSLEngineOptions());
    }
  }
}
