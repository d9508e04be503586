package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Proxy;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.vertx.core.Vertx;
import io.vertx.core.net.JdkSSLEngineOptions;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.ProxyType;
import io.vertx.core.spi.tls.SslContextFactory;
import io.vertx.ext.web.client.WebClientOptions;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Makes fabric8's HTTP clients. They add no header, and so no token, of their own. */
final class HttpClients extends VertxHttpClientFactory {
  private static final int CONNECT_SECONDS = 10;

  private final Cluster cluster;
  private final @Nullable Tls tls;
  private final int maxConnections;

  private HttpClients(Vertx vertx, Cluster cluster, @Nullable Tls tls, int maxConnections) {
    super(vertx);
    this.cluster = cluster;
    this.tls = tls;
    this.maxConnections = maxConnections;
  }

  /** Requests beyond the most connections wait for one, so the caller must bound their number. */
  static HttpClient open(Vertx vertx, Cluster cluster, @Nullable Tls tls, int maxConnections) {
    return new HttpClients(vertx, cluster, tls, maxConnections)
        .newBuilder()
        .connectTimeout(CONNECT_SECONDS, TimeUnit.SECONDS)
        // At TRACE level this one would log tokens.
        .addOrReplaceInterceptor("HttpLogging", null)
        // Otherwise fabric8 retries ten times unseen, and an outage would look like a slow answer.
        .tag(new RequestConfigBuilder().withRequestRetryBackoffLimit(0).build())
        .build();
  }

  @Override
  protected void additionalConfig(WebClientOptions options) {
    options.setMaxPoolSize(maxConnections);
    if (cluster.proxy() != null) {
      options.setProxyOptions(proxyOptions(cluster.proxy()));
    }
    if (tls != null) {
      options.setSsl(true).setVerifyHost(!tls.settings().insecure());
      options.setSslEngineOptions(engine(tls));
    }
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
