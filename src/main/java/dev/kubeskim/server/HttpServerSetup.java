package dev.kubeskim.server;

import io.quarkus.vertx.http.HttpServerOptionsCustomizer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import jakarta.inject.Singleton;

/** The options of the API's sockets that Quarkus has no setting for. */
@Singleton
final class HttpServerSetup implements HttpServerOptionsCustomizer {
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
