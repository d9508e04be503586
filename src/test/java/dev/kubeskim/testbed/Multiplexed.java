package dev.kubeskim.testbed;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** An HTTP/2 client, whose streams have their headers and take no more until told to. */
public final class Multiplexed implements AutoCloseable {
  private final Vertx vertx = Vertx.vertx();
  private final HttpClient client;

  public Multiplexed(Http server) {
    client =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setDefaultHost("127.0.0.1")
                .setDefaultPort(server.port())
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setHttp2ClearTextUpgrade(false)
                // Wide enough that stalled streams do not stop the others.
                .setHttp2ConnectionWindowSize(1 << 30));
  }

  /** The body is complete, or has failed, only after {@link #finish}. */
  public record Stream(HttpClientResponse response, Future<Optional<String>> body) {
    /** Takes the rest, and gives the body unless it was cut off. */
    public Optional<String> finish() {
      response.resume();
      return await(body);
    }
  }

  public Stream get(String path) {
    return send(path, Map.of()).get().orElseThrow();
  }

  /** The result waits for the headers, and is empty if the stream is reset before them. */
  public Supplier<Optional<Stream>> send(String path, Map<String, String> headers) {
    Future<Stream> stream =
        client
            .request(HttpMethod.GET, path)
            .compose(
                request -> {
                  request.headers().addAll(headers);
                  return request.send().map(Multiplexed::pause);
                });
    return () -> await(stream.map(Optional::of).otherwise(Optional.empty()));
  }

  private static Stream pause(HttpClientResponse response) {
    return new Stream(
        response.pause(),
        response.body().map(body -> Optional.of(body.toString())).otherwise(Optional.empty()));
  }

  private static <T> T await(Future<T> future) {
    return Http.finish(future.toCompletionStage().toCompletableFuture());
  }

  @Override
  public void close() {
    await(vertx.close());
  }
}
