package dev.kubeskim.server;

import dev.kubeskim.config.Forwarding;
import dev.kubeskim.config.Settings;
import io.quarkus.vertx.http.HttpServerOptionsCustomizer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import jakarta.inject.Singleton;

/** The options of the API's sockets that Quarkus has no setting for. */
@Singleton
record HttpServerSetup(Settings settings) implements HttpServerOptionsCustomizer {
  /** Room for the unread bodies of 16 streams, so that a write that waits holds up no other. */
  private static final int HTTP2_WINDOW_BYTES = 1 << 20;

  @Override
  public void customizeHttpServer(HttpServerOptions options) {
    if (settings.skim().forward() == Forwarding.ALL) {
      options.setHttp2ConnectionWindowSize(HTTP2_WINDOW_BYTES);
    }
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
