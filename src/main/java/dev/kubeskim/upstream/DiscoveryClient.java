package dev.kubeskim.upstream;

import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.Endpoint;
import dev.kubeskim.client.RequestFailure;
import dev.kubeskim.json.Json;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BufferUtil;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** Gets whole documents for {@link ClusterDiscovery}. It blocks, and is for one thread. */
final class DiscoveryClient implements ClusterDiscovery.Source {
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  /** Aggregated discovery takes about 500 bytes for each version of each resource. */
  private static final int MAX_BYTES = Json.MAX_VALUE_BYTES / 2;

  private final Endpoint server;
  private @Nullable ClusterClient client;

  DiscoveryClient(Endpoint server) {
    this.server = server;
  }

  @Override
  public ClusterDiscovery.Reply get(String path, Map<String, String> headers) throws IOException {
    ClusterDiscovery.Reply reply = getOnce(path, headers);
    // A 401 has had our credentials renewed.
    return reply.code() == 401 ? getOnce(path, headers) : reply;
  }

  private ClusterDiscovery.Reply getOnce(String path, Map<String, String> headers)
      throws IOException {
    ClusterClient open = client != null ? client : server.newClient(1);
    client = open;
    Map<String, String> withOurs = new HashMap<>(Call.HEADERS);
    withOurs.putAll(headers);
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    CompletableFuture<Void> read = new CompletableFuture<>();
    try {
      HttpResponse<AsyncBody> response =
          open.get(
                  path,
                  true,
                  withOurs,
                  (buffers, source) -> {
                    body.writeBytes(BufferUtil.toArray(buffers));
                    if (body.size() > MAX_BYTES) {
                      read.completeExceptionally(tooLarge());
                    } else {
                      source.consume();
                    }
                  })
              .get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      response.body().consume();
      CompletableFuture.anyOf(read, response.body().done())
          .get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      byte[] bytes = body.toByteArray();
      boolean isGzip = bytes.length > 0 && "gzip".equals(response.header("Content-Encoding"));
      return new ClusterDiscovery.Reply(
          response.code(),
          response.header("ETag"),
          response.header("Retry-After"),
          isGzip ? gunzip(bytes) : bytes);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("discovery: interrupted");
    } catch (ExecutionException | TimeoutException | IOException e) {
      // The connection may be frozen, or in the middle of a reply.
      close();
      throw new IOException("discovery: " + RequestFailure.of(e).message(), e);
    }
  }

  private static byte[] gunzip(byte[] zipped) throws IOException {
    try (InputStream content = new GZIPInputStream(new ByteArrayInputStream(zipped))) {
      byte[] bytes = content.readNBytes(MAX_BYTES);
      if (content.read() >= 0) {
        throw tooLarge();
      }
      return bytes;
    }
  }

  private static IOException tooLarge() {
    return new IOException("the reply is larger than " + (MAX_BYTES >> 20) + " MiB");
  }

  @Override
  public void close() {
    if (client != null) {
      client.close();
      client = null;
    }
  }
}
