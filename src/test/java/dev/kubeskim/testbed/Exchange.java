package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsExchange;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;

/** One request to a {@link ScriptedUpstream}, and the response that a {@link Script} writes. */
public final class Exchange {
  private final HttpExchange http;
  private final int clientPort;
  private final String clientName;
  private final Instant received = Instant.now();
  private int status = 200;
  private int chunkSize = Integer.MAX_VALUE;
  private boolean headersSent;

  Exchange(HttpExchange http) {
    this.http = http;
    this.clientPort = http.getRemoteAddress().getPort();
    this.clientName = clientName(http);
    header("Content-Type", "application/json");
  }

  public String method() {
    return http.getRequestMethod();
  }

  public String path() {
    return http.getRequestURI().getPath();
  }

  /** The path and the query, as they were sent. */
  String target() {
    return http.getRequestURI().toString();
  }

  /** What a request for a collection is. */
  Call call() {
    if (query("watch") != null) {
      return Call.WATCH;
    }
    return "1".equals(query("limit")) ? Call.PROBE : Call.LIST;
  }

  /** A decoded query parameter, or null. */
  public String query(String name) {
    return Stream.of(Objects.toString(http.getRequestURI().getRawQuery(), "").split("&", -1))
        .filter(pair -> pair.startsWith(name + "="))
        .map(pair -> URLDecoder.decode(pair.substring(name.length() + 1), UTF_8))
        .findFirst()
        .orElse(null);
  }

  /** A request header, or null. */
  public String header(String name) {
    return http.getRequestHeaders().getFirst(name);
  }

  /** Every request header. */
  public Map<String, List<String>> headers() {
    return http.getRequestHeaders();
  }

  public String body() throws IOException {
    return new String(http.getRequestBody().readAllBytes(), UTF_8);
  }

  /** It tells one connection from another. */
  public int clientPort() {
    return clientPort;
  }

  /** The subject of the client's certificate, such as {@code CN=alice}, or empty. */
  public String clientName() {
    return clientName;
  }

  private static String clientName(HttpExchange http) {
    try {
      return http instanceof HttpsExchange tls
          ? tls.getSSLSession().getPeerPrincipal().getName()
          : "";
    } catch (SSLPeerUnverifiedException none) {
      return "";
    }
  }

  /** Sets a response header. */
  public void header(String name, String value) {
    http.getResponseHeaders().set(name, value);
  }

  public Instant received() {
    return received;
  }

  public void status(int code) {
    status = code;
  }

  public void chunkSize(int bytes) {
    chunkSize = bytes;
  }

  /** Sends the headers, if they have not gone yet, and then these bytes. */
  public void write(byte[] bytes) throws IOException {
    if (!headersSent) {
      headersSent = true;
      http.sendResponseHeaders(status, 0);
    }
    var out = http.getResponseBody();
    out.flush();
    for (int sent = 0; sent < bytes.length; ) {
      int count = Math.min(chunkSize, bytes.length - sent);
      out.write(bytes, sent, count);
      out.flush();
      sent += count;
    }
  }

  void finish() throws IOException {
    write(new byte[0]);
    http.close();
  }

  @Override
  public String toString() {
    return method() + " " + target();
  }
}
