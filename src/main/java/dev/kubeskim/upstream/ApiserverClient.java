package dev.kubeskim.upstream;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.kubeskim.cache.Store;
import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One reflector's line to the apiserver: blocking, streamed JSON requests with deadlines. */
final class ApiserverClient implements AutoCloseable {
  private static final int MAX_STATUS_BYTES = 64 << 10;

  /** Reads a successful reply. It may throw {@link IllegalArgumentException} on nonsense. */
  interface Reading<T> {
    T from(JsonParser reply) throws IOException, UpstreamException;
  }

  /** How long the next wait for more bytes may last. */
  interface Timeout {
    Duration after(Duration sinceHeaders);
  }

  /**
   * A GET, and how long to wait for its headers and its body.
   *
   * @param phase begins the message of any failure
   * @param large whether the reply is worth compressing
   */
  record Request(String phase, String path, boolean large, Duration forHeaders, Timeout forBody) {
    Request(String phase, String path, boolean large, Duration timeout) {
      this(phase, path, large, timeout, sinceHeaders -> timeout);
    }
  }

  private final ClusterCredentials credentials;
  private final Store store;
  private @Nullable ClusterClient client;

  ApiserverClient(ClusterCredentials credentials, Store store) {
    this.credentials = credentials;
    this.store = store;
  }

  /** Gets a whole document. */
  JsonValue document(String phase, String path, Duration timeout) throws UpstreamException {
    return get(new Request(phase, path, false, timeout), ApiserverClient::readDocument);
  }

  private static JsonValue readDocument(JsonParser reply) throws IOException {
    boolean isObject = reply.nextToken() == JsonToken.START_OBJECT;
    JsonValue document = isObject ? JsonValue.of(Json.compact(reply)) : null;
    // To stop short of the end would reset the connection, under the next request on it.
    if (document == null || reply.nextToken() != null) {
      throw new IllegalArgumentException("the reply is not one JSON object");
    }
    return document;
  }

  /** Makes a request and reads its reply. */
  <T> T get(Request request, Reading<T> reading) throws UpstreamException {
    try {
      return getOnce(request, reading);
    } catch (UpstreamException e) {
      if (e.code() != 401) {
        throw e;
      }
      // The refusal has had our credentials renewed.
      return getOnce(request, reading);
    }
  }

  private <T> T getOnce(Request request, Reading<T> reading) throws UpstreamException {
    String phase = request.phase();
    store.sync().noteActivity();
    ClusterClient open = client != null ? client : credentials.newClient(1);
    client = open;
    // The time that a credential plugin takes is not the apiserver's.
    await(phase, open.awaitCredentials(), ChronoUnit.FOREVER.getDuration());
    ReplyStream body = new ReplyStream(request.forBody()::after, this::received);
    try (body) {
      HttpResponse<AsyncBody> response =
          await(phase, open.get(request.path(), request.large(), body), request.forHeaders());
      body.open(response.body());
      boolean isGzip = "gzip".equals(response.header("Content-Encoding"));
      InputStream content = isGzip ? body.gunzipped() : body;
      if (!response.isSuccessful()) {
        String wait = response.header("Retry-After");
        throw UpstreamException.refused(phase, response.code(), status(content), wait);
      }
      try (JsonParser reply = Json.parser(content)) {
        return reading.from(reply);
      }
    } catch (IOException | IllegalArgumentException e) {
      throw broken(phase, e);
    } finally {
      // A reply left unread is reset, which may hit a connection that is back in the pool.
      if (!body.isExhausted()) {
        close();
      }
    }
  }

  private <T> T await(String phase, Future<T> future, Duration timeout) throws UpstreamException {
    try {
      return future.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw broken(phase, e);
    } catch (ExecutionException | TimeoutException | RuntimeException e) {
      throw broken(phase, e);
    }
  }

  /** Whatever froze one connection may have frozen the idle ones, so all are given up. */
  private UpstreamException broken(String phase, Exception cause) {
    close();
    return UpstreamException.broken(phase, cause);
  }

  private static JsonValue status(InputStream body) {
    try {
      return Json.parse(body.readNBytes(MAX_STATUS_BYTES));
    } catch (IOException e) {
      return JsonValue.MISSING;
    }
  }

  private void received(long bytes) {
    store.sync().noteActivity();
    store.resource().counters().receivedBytes.add(bytes);
  }

  /** Closes the connections. The next request opens new ones. */
  @Override
  public void close() {
    if (client != null) {
      client.close();
      client = null;
    }
  }
}
