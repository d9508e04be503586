package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.SocketFactory;

/**
 * An immutable HTTP/1.1 client for one server, the apiserver or kube-skim. A {@code query} is names
 * and values in turn, and is encoded here; a path may carry a query that is encoded already. A body
 * is anything that {@link Json#json} takes. A failed connection is an {@link UncheckedIOException}.
 */
public final class Http {
  static {
    System.setProperty("jdk.httpclient.allowRestrictedHeaders", "host");
  }

  private static final HttpClient PLAIN = newClient().build();

  private final HttpClient client;
  private final Path authority;
  private final String url;
  private final Map<String, String> headers;

  private Http(HttpClient client, Path authority, String url, Map<String, String> headers) {
    this.authority = authority;
    this.client = client;
    this.url = url;
    this.headers = headers;
  }

  public static Http at(String url) {
    return new Http(PLAIN, null, url, Map.of());
  }

  /** A client with connections of its own, which trusts only the certificates in a PEM file. */
  public static Http at(String url, Path authority) {
    return new Http(
        newClient().sslContext(Tls.trusting(authority)).build(), authority, url, Map.of());
  }

  /** A plain-HTTP client with connections of its own, which upgrade to HTTP/2. */
  public static Http overHttp2(String url) {
    return new Http(newClient().version(HttpClient.Version.HTTP_2).build(), null, url, Map.of());
  }

  /** The same over TLS, with connections of its own on which it offers this version. */
  public Http offering(HttpClient.Version version) {
    HttpClient own = newClient().sslContext(Tls.trusting(authority)).version(version).build();
    return new Http(own, authority, url, headers);
  }

  public Http withToken(String token) {
    return withHeader("Authorization", "Bearer " + token);
  }

  public Http withHeader(String name, String value) {
    Map<String, String> more = new HashMap<>(headers);
    more.put(name, value);
    return new Http(client, authority, url, more);
  }

  public String url() {
    return url;
  }

  public int port() {
    return URI.create(url).getPort();
  }

  public URI uri(String path, String... query) {
    assertThat(query.length).as("names and values").isEven();
    StringBuilder uri = new StringBuilder(url).append(path);
    for (int i = 0; i < query.length; i += 2) {
      uri.append(i == 0 && !path.contains("?") ? '?' : '&');
      uri.append(URLEncoder.encode(query[i], UTF_8))
          .append('=')
          .append(URLEncoder.encode(query[i + 1], UTF_8));
    }
    return URI.create(uri.toString());
  }

  public Reply get(String path, String... query) {
    return finish(getAsync(path, query));
  }

  /**
   * For a read at the {@code resourceVersion} of a write. It asks again after a 504, since on a
   * busy machine the write can take longer to arrive than the server waits.
   */
  public Reply getCaughtUp(String path, String... query) {
    return Eventually.await().until(() -> get(path, query), reply -> reply.status() != 504);
  }

  /** For a request that the server holds. */
  public CompletableFuture<Reply> getAsync(String path, String... query) {
    return exchange(request(uri(path, query)));
  }

  public Reply head(String path, String... query) {
    return finish(exchange(request(uri(path, query)).method("HEAD", BodyPublishers.noBody())));
  }

  public Reply post(String path, Object body) {
    return send("POST", path, "application/json", Json.json(body).toString());
  }

  public Reply put(String path, Object body) {
    return send("PUT", path, "application/json", Json.json(body).toString());
  }

  /** A merge patch. */
  public Reply patch(String path, Object body) {
    return send("PATCH", path, "application/merge-patch+json", Json.json(body).toString());
  }

  public Reply delete(String path) {
    return finish(exchange(request(uri(path)).DELETE()));
  }

  /** Sends a body exactly as given. */
  public Reply send(String method, String path, String contentType, String body) {
    return finish(
        exchange(
            request(uri(path))
                .setHeader("Content-Type", contentType)
                .method(method, BodyPublishers.ofString(body))));
  }

  /** Sends a target that no client library would, such as an absolute URL, and gives the status. */
  public int statusOf(String method, String target) {
    StringBuilder request = new StringBuilder(method + " " + target + " HTTP/1.1\r\n");
    headers.forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
    request.append("Host: localhost\r\nContent-Length: 0\r\n\r\n");
    SocketFactory sockets =
        authority == null ? SocketFactory.getDefault() : client.sslContext().getSocketFactory();
    return Unchecked.get(
        () -> {
          try (Socket socket = sockets.createSocket(Scratch.LOOPBACK, port())) {
            socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
            socket.getOutputStream().write(request.toString().getBytes(UTF_8));
            return Integer.parseInt(
                new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
          }
        });
  }

  /** Sends a body of no stated length, so in chunks or in HTTP/2's frames. */
  public Reply sendStreamed(String method, String path, String contentType, String body) {
    var bytes = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body.getBytes(UTF_8)));
    return finish(
        exchange(request(uri(path)).setHeader("Content-Type", contentType).method(method, bytes)));
  }

  /**
   * Adds {@code watch=true} and returns once the headers of a 200 are in. For a refusal use get.
   */
  public Watch watch(String path, String... query) {
    return Watch.overHttp(client, request(watchUri(path, query)).build());
  }

  /** As {@link #watch}, over a WebSocket. */
  public Watch watchWebSocket(String path, String... query) {
    // The apiserver requires an Origin.
    Http client = headers.containsKey("Origin") ? this : withHeader("Origin", url);
    return Watch.overWebSocket(watchUri(path, query), client.headers, authority);
  }

  static <T> T finish(CompletableFuture<T> future) {
    return Unchecked.get(() -> future.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS));
  }

  private URI watchUri(String path, String... query) {
    return uri(path + (path.contains("?") ? "&" : "?") + "watch=true", query);
  }

  private HttpRequest.Builder request(URI uri) {
    HttpRequest.Builder request = HttpRequest.newBuilder(uri);
    headers.forEach(request::header);
    return request;
  }

  private CompletableFuture<Reply> exchange(HttpRequest.Builder request) {
    return client.sendAsync(request.build(), BodyHandlers.ofByteArray()).thenApply(Reply::new);
  }

  static HttpClient.Builder newClient() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY);
  }
}
