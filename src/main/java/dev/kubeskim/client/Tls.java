package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Pem;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.IdentityCipherSuiteFilter;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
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

  private static final ApplicationProtocolConfig HTTP2_OR_1 =
      new ApplicationProtocolConfig(
          ApplicationProtocolConfig.Protocol.ALPN,
          ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
          ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
          ApplicationProtocolNames.HTTP_2,
          ApplicationProtocolNames.HTTP_1_1);

  private final Settings settings;
  private final JdkSslContext context;
  private final Consumer<SSLException> failures;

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
    this.context = (JdkSslContext) builder.build();
    this.failures = unused -> {};
  }

  private Tls(Settings settings, JdkSslContext context, Consumer<SSLException> failures) {
    this.settings = settings;
    this.context = context;
    this.failures = failures;
  }

  /**
   * The same keys, trust and sessions, with a handshake in which the server may choose HTTP/2.
   *
   * @param failures is told what goes wrong. TLS 1.3 refuses a client's certificate after the
   *     handshake, when Vert.x's HTTP/2 would only say that the connection was closed.
   */
  Tls offeringHttp2(Consumer<SSLException> failures) {
    JdkSslContext withAlpn =
        new JdkSslContext(
            context.context(),
            true,
            null,
            IdentityCipherSuiteFilter.INSTANCE,
            HTTP2_OR_1,
            ClientAuth.NONE,
            null,
            false);
    return new Tls(settings, withAlpn, failures);
  }

  @Override
  protected SslHandler newHandler(
      ByteBufAllocator allocator, String urlHost, int port, boolean startTls, Executor executor) {
    return new SslHandler(newEngine(allocator, urlHost, port), startTls, executor) {
      @Override
      protected void decode(ChannelHandlerContext channel, ByteBuf in, List<Object> out)
          throws SSLException {
        try {
          super.decode(channel, in, out);
        } catch (SSLException e) {
          failures.accept(e);
          throw e;
        }
      }
    };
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
