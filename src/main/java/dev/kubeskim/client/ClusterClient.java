package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Url;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/**
 * Requests to the apiserver, each with our present credentials. No method blocks, and {@link
 * RequestFailure} explains a future that fails.
 *
 * <p>A 401 has the credentials renewed, so it is worth sending that request once more. After a new
 * certificate, no request takes a connection that was opened with the old one.
 */
public final class ClusterClient implements AutoCloseable {
  private final Url server;
  private final String userAgent;
  private final IdentityCache identities;
  private final Route route;
  private final boolean compresses;

  ClusterClient(Cluster cluster, String userAgent, IdentityCache identities, Route route) {
    this.server = cluster.server();
    this.userAgent = userAgent;
    this.identities = identities;
    this.route = route;
    this.compresses = !cluster.disableCompression() && !server.isLoopback();
  }

  /** Completes once there are credentials, for which a plugin may take minutes. */
  public CompletableFuture<Void> awaitCredentials() {
    return identities.get().thenRun(() -> {});
  }

  /**
   * Completes when the headers have arrived. The body comes as it is asked for.
   *
   * @param large whether to ask for gzip, which is not worth the apiserver's time on loopback
   * @param headers they take the place of any of the same name
   */
  public CompletableFuture<HttpResponse<AsyncBody>> get(
      String path,
      boolean large,
      Map<String, String> headers,
      AsyncBody.Consumer<List<ByteBuffer>> body) {
    return send(
        path,
        (client, request) -> {
          headers.forEach(request::setHeader);
          if (large && compresses) {
            request.header("Accept-Encoding", "gzip");
          }
          return client.consumeBytes(
              request.build(),
              (buffers, source) -> {
                route.heard();
                body.consume(buffers, source);
              });
        });
  }

  /** Completes with the whole reply. The timeout limits each wait, also that for a connection. */
  public CompletableFuture<HttpResponse<byte[]>> post(String path, byte[] json, Duration timeout) {
    return exchange(path, request -> request.post("application/json", json), timeout);
  }

  /** The same for a GET of a small document. */
  public CompletableFuture<HttpResponse<byte[]>> read(String path, Duration timeout) {
    return exchange(path, request -> request, timeout);
  }

  /** The same for any method that takes a body. */
  public CompletableFuture<HttpResponse<byte[]>> write(
      String method, String path, String json, Duration timeout) {
    return exchange(path, request -> request.method(method, "application/json", json), timeout);
  }

  private CompletableFuture<HttpResponse<byte[]>> exchange(
      String path, UnaryOperator<HttpRequest.Builder> method, Duration timeout) {
    return send(
        path,
        (client, request) -> {
          method.apply(request).timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
          return client.sendAsync(request.build(), byte[].class);
        });
  }

  private <T> CompletableFuture<HttpResponse<T>> send(
      String path,
      BiFunction<HttpClient, HttpRequest.Builder, CompletableFuture<HttpResponse<T>>> sending) {
    return identities
        .get()
        .thenCompose(
            identity ->
                route
                    .send(
                        identity.tls(),
                        client -> sending.apply(client, request(client, path, identity)))
                    .whenComplete(
                        (response, failure) ->
                            identities.report(
                                identity, response == null ? 0 : response.code(), failure)));
  }

  private HttpRequest.Builder request(HttpClient client, String path, Identity identity) {
    HttpRequest.Builder request = client.newHttpRequestBuilder().uri(server + path);
    request.header("Accept", "application/json").header("User-Agent", userAgent);
    identity.headers().forEach((name, values) -> values.forEach(one -> request.header(name, one)));
    return request;
  }

  /** A number that changes when its requests move to a connection that may lead elsewhere. */
  public long connectionNumber() {
    return route.number();
  }

  /**
   * Closes it after a silence, or because its apiserver seems to lag. A connection that it shares
   * is replaced too: at once if it is dead, and otherwise as each client makes its next request.
   */
  public void closeInDistrust() {
    route.distrust();
    close();
  }

  @Override
  public void close() {
    route.close();
  }
}
