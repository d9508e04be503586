package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Pem;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.util.List;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSessionContext;
import org.jspecify.annotations.Nullable;

/**
 * TLS to one server, with one client certificate. It is a class of our own because neither fabric8
 * nor Vert.x can expect a name other than the URL's host, as {@code tls-server-name} asks.
 */
final class Tls extends SslContext {
  /** Everything that a handshake depends on, with the files already read. */
  record Settings(
      String serverName,
      boolean insecure,
      @Nullable Pem authority,
      @Nullable Pem certificate,
      @Nullable Pem key) {
    static Settings read(Cluster cluster, @Nullable Pem certificate, @Nullable Pem key)
        throws IOException {
      String name = cluster.tlsServerName();
      return new Settings(
          (name.isEmpty() ? cluster.server().host() : name).replaceFirst("\\.$", ""),
          cluster.insecureSkipTlsVerify(),
          read(cluster.authority()),
          read(certificate),
          read(key));
    }

    static @Nullable Pem read(@Nullable Pem pem) throws IOException {
      return pem == null ? null : pem.read();
    }
  }

  private final Settings settings;
  private final SslContext context;

  Tls(Settings settings) throws SSLException {
    this.settings = settings;
    SslContextBuilder builder = SslContextBuilder.forClient().sslProvider(SslProvider.JDK);
    if (settings.insecure()) {
      builder.trustManager(InsecureTrustManagerFactory.INSTANCE);
    } else {
      Pem authority = settings.authority();
      builder.trustManager(
          new ServerTrust(
              settings.serverName(), authority == null ? null : PemParser.certificates(authority)));
    }
    if (settings.certificate() != null && settings.key() != null) {
      builder.keyManager(new ClientCertificate(settings.certificate(), settings.key()));
    }
    this.context = builder.build();
  }

  Settings settings() {
    return settings;
  }

  @Override
  public SSLEngine newEngine(ByteBufAllocator allocator, String urlHost, int port) {
    String name = settings.serverName();
    SSLEngine engine = context.newEngine(allocator, name, port);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm(settings.insecure() ? null : "HTTPS");
    // Java sends the other host names by itself.
    if (name.matches("[a-zA-Z0-9]+(-+[a-zA-Z0-9]+)*")) {
      parameters.setServerNames(List.of(new SNIHostName(name)));
    }
    engine.setSSLParameters(parameters);
    return engine;
  }

  @Override
  public SSLEngine newEngine(ByteBufAllocator allocator) {
    return newEngine(allocator, settings.serverName(), -1);
  }

  @Override
  public boolean isClient() {
    return true;
  }

  @Override
  public List<String> cipherSuites() {
    return context.cipherSuites();
  }

  @Override
  @SuppressWarnings("deprecation") // Netty has deprecated the type, and still requires the method.
  public io.netty.handler.ssl.ApplicationProtocolNegotiator applicationProtocolNegotiator() {
    return context.applicationProtocolNegotiator();
  }

  @Override
  public SSLSessionContext sessionContext() {
    return context.sessionContext();
  }
}
