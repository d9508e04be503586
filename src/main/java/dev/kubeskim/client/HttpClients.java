package dev.kubeskim.client;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Proxy;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.JdkSSLEngineOptions;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.ProxyType;
import io.vertx.core.spi.tls.SslContextFactory;
import io.vertx.ext.web.client.WebClientOptions;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes fabric8's HTTP clients. They add no header, and so no token, of their own. */
final class HttpClients extends VertxHttpClientFactory {
  static final int CONNECT_SECONDS = 10;

  /** What may be on its way for one reply. It lets a list come at 5 MB/s from 50 ms away. */
  private static final int STREAM_WINDOW_BYTES = 256 << 10;

  /**
   * What may wait to be read on one connection. Netty widens a window once half of it has been
   * read, so three replies can stand still without stalling the others.
   */
  private static final int CONNECTION_WINDOW_BYTES = 8 * STREAM_WINDOW_BYTES;

  /** An upstream's {@code Skim-Scope} may name thousands of namespaces. */
  private static final int MAX_HEADER_BYTES = 128 << 10;

  private final Cluster cluster;
  private final @Nullable Tls tls;
  private final int maxConnections;

  /** Null for a client that speaks only HTTP/1.1. */
  private final @Nullable Consumer<HttpConnection> connected;

  private final Vertx vertx;
  private io.vertx.core.http.@Nullable HttpClient twin;

  private HttpClients(
      Vertx vertx,
      Cluster cluster,
      @Nullable Tls tls,
      int maxConnections,
      @Nullable Consumer<HttpConnection> connected) {
    super(vertx);
    this.cluster = cluster;
    this.tls = tls;
    this.maxConnections = maxConnections;
    this.connected = connected;
    this.vertx = vertx;
  }

  /** Requests beyond the most connections wait for one, so the caller must bound their number. */
  static HttpClient open(Vertx vertx, Cluster cluster, @Nullable Tls tls, int maxConnections) {
    return new HttpClients(vertx, cluster, tls, maxConnections, null).open();
  }

  /**
   * A client of one connection, which it shows to {@code connected}. {@code tls} must have ALPN.
   */
  static HttpClient openOfferingHttp2(
      Vertx vertx, Cluster cluster, Tls tls, Consumer<HttpConnection> connected) {
    HttpClients factory = new HttpClients(vertx, cluster, tls, 1, connected);
    HttpClient client = factory.open();
    requireNonNull(factory.twin).close();
    return client;
  }

  private HttpClient open() {
    return newBuilder()
        .connectTimeout(CONNECT_SECONDS, TimeUnit.SECONDS)
        // At TRACE level this one would log tokens.
        .addOrReplaceInterceptor("HttpLogging", null)
        // Otherwise fabric8 retries ten times unseen, and an outage would look like a slow answer.
        .tag(new RequestConfigBuilder().withRequestRetryBackoffLimit(0).build())
        .build();
  }

  @Override
  protected void additionalConfig(WebClientOptions options) {
    reach(cluster, tls, options.setMaxPoolSize(maxConnections));
    if (connected != null) {
      offerHttp2(options, connected);
    }
  }

  /** Sets what any client needs to reach the server. */
  static void reach(Cluster cluster, @Nullable Tls tls, HttpClientOptions options) {
    options.setMaxHeaderSize(MAX_HEADER_BYTES);
    if (cluster.proxy() != null) {
      options.setProxyOptions(proxyOptions(cluster.proxy()));
    }
    if (tls != null) {
      options.setSsl(true).setVerifyHost(!tls.settings().insecure());
      options.setSslEngineOptions(engine(tls));
    }
  }

  private void offerHttp2(WebClientOptions options, Consumer<HttpConnection> shownTo) {
    options.setProtocolVersion(HttpVersion.HTTP_2).setUseAlpn(true).setHttp2MaxPoolSize(1);
    options.setHttp2ConnectionWindowSize(CONNECTION_WINDOW_BYTES);
    options.getInitialSettings().setInitialWindowSize(STREAM_WINDOW_BYTES).setPushEnabled(false);
    options.getInitialSettings().setMaxHeaderListSize(MAX_HEADER_BYTES);
    // fabric8 hides its Vert.x client, and with it PING, GOAWAY and the server's settings. But two
    // shared clients of one name are the same client, which lasts until both are closed.
    options.setShared(true).setName(UUID.randomUUID().toString());
    twin =
        vertx
            .httpClientBuilder()
            .with(options)
            .with(options.getPoolOptions())
            .withConnectHandler(shownTo::accept)
            .build();
  }

  private static ProxyOptions proxyOptions(Proxy proxy) {
    ProxyOptions options =
        new ProxyOptions()
            .setType(proxy.isSocks() ? ProxyType.SOCKS5 : ProxyType.HTTP)
            .setHost(proxy.url().host())
            .setPort(proxy.url().port());
    return proxy.username().isEmpty()
        ? options
        : options.setUsername(proxy.username()).setPassword(proxy.password());
  }

  private static JdkSSLEngineOptions engine(Tls tls) {
    return new JdkSSLEngineOptions() {
      @Override
      public JdkSSLEngineOptions copy() {
        return this;
      }

      @Override
      public SslContextFactory sslContextFactory() {
        return () -> tls;
      }
    };
  }
}
