package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Cluster;
import dev.kubeskim.kubeconfig.Url;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Connections to the apiserver for forwarded requests, with one identity. They speak HTTP/1.1, so a
 * caller that does not read stalls only its own request. Nothing is retried or redirected.
 */
public final class ProxyClient {
  /** Which connections a request takes. When all of a lane's are in use, more wait their turn. */
  public enum Lane {
    /** For gets and writes, which must not queue behind callers that read slowly. */
    SHORT(64),
    /** For lists, logs, documents and large writes. */
    LONG(32),
    /** For a stream, which has a connection to itself. Its caller bounds their number. */
    LASTING(20_000);

    private final int connections;

    Lane(int connections) {
      this.connections = connections;
    }
  }

  /** The longest wait for a connection, which is more than it takes to fail to make one. */
  private static final long QUEUE_MILLIS = 15_000;

  /** Well below the apiserver's 90 s, so that no write meets a connection that is being closed. */
  private static final int IDLE_SECONDS = 30;

  /** Linux doubles it. The kernel holds that much of an answer whose caller does not read. */
  private static final int RECEIVE_BUFFER_BYTES = 128 << 10;

  /** After a longer piece, Vert.x would resume the reading of a connection that we have paused. */
  private static final int CHUNK_BYTES = 32 << 10;

  /** A quiet watch on a dead connection ends after 45 s, as client-go's does. */
  private static final int PROBE_AFTER_SECONDS = 30;

  private static final int PROBES = 3;
  private static final int PROBE_SECONDS = 5;

  private final Vertx vertx;
  private final Cluster cluster;
  private final IdentityCache identities;

  /** Each event loop has its own, so that all events of a connection come on its request's loop. */
  private final Map<Thread, Pools> current = new ConcurrentHashMap<>();

  ProxyClient(Vertx vertx, Cluster cluster, IdentityCache identities) {
    this.vertx = vertx;
    this.cluster = cluster;
    this.identities = identities;
  }

  /**
   * Gives a request that has its connection and the identity's headers, and has not been sent. Call
   * it on the context's event loop.
   *
   * @param uri the path and query, which come after any path of the server's URL
   * @param done completes when the caller has finished with the request, whatever became of it
   */
  public Future<HttpClientRequest> open(Context context, String uri, Lane lane, Future<Void> done) {
    CompletableFuture<Identity> known = identities.get();
    Future<Identity> identity =
        known.isDone() && !known.isCompletedExceptionally()
            ? Future.succeededFuture(known.join())
            : Future.fromCompletionStage(known, context);
    return identity.compose(
        as -> done.isComplete() ? Future.failedFuture("ended") : open(as, uri, lane, done));
  }

  private Future<HttpClientRequest> open(
      Identity identity, String uri, Lane lane, Future<Void> done) {
    Url server = cluster.server();
    RequestOptions options =
        new RequestOptions()
            .setHost(server.host())
            .setPort(server.port())
            .setURI(server.path() + uri)
            .setFollowRedirects(false)
            .setConnectTimeout(QUEUE_MILLIS);
    identity
        .headers()
        .forEach((name, values) -> values.forEach(one -> options.addHeader(name, one)));
    Pools pools = take(identity.tls());
    Future<HttpClientRequest> opened = pools.of(lane).request(options);
    done.onComplete(ended -> pools.giveBack());
    opened
        .compose(HttpClientRequest::response)
        .onComplete(
            response -> identities.report(identity, response.statusCode(), null),
            failure -> identities.report(identity, 0, failure));
    return opened;
  }

  private Pools take(@Nullable Tls tls) {
    Pools pools = current.get(Thread.currentThread());
    if (pools == null || !Objects.equals(pools.tls, tls)) {
      if (pools != null) {
        pools.giveBack();
      }
      pools = new Pools(tls);
      current.put(Thread.currentThread(), pools);
    }
    pools.users++;
    return pools;
  }

  /** The connections of one certificate. After a new one, they last until their requests end. */
  private final class Pools {
    private final @Nullable Tls tls;
    private final Map<Lane, HttpClient> lanes = new EnumMap<>(Lane.class);

    /** Its requests, and one more while it is the current one. */
    private int users = 1;

    Pools(@Nullable Tls tls) {
      this.tls = tls;
    }

    HttpClient of(Lane lane) {
      return lanes.computeIfAbsent(lane, this::newClient);
    }

    void giveBack() {
      if (--users == 0) {
        lanes.values().forEach(HttpClient::close);
      }
    }

    private HttpClient newClient(Lane lane) {
      HttpClientOptions options =
          new HttpClientOptions()
              .setConnectTimeout(HttpClients.CONNECT_SECONDS * 1000)
              .setKeepAlive(lane != Lane.LASTING)
              .setKeepAliveTimeout(IDLE_SECONDS)
              .setReceiveBufferSize(RECEIVE_BUFFER_BYTES)
              .setMaxChunkSize(CHUNK_BYTES)
              .setTcpKeepAlive(true);
      options
          .setTcpKeepAliveIdleSeconds(PROBE_AFTER_SECONDS)
          .setTcpKeepAliveCount(PROBES)
          .setTcpKeepAliveIntervalSeconds(PROBE_SECONDS);
      HttpClients.reach(cluster, tls, options);
      return vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(lane.connections));
    }
  }
}
