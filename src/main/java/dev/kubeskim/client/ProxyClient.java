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
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Connections to the apiserver for forwarded requests, with one identity. They speak HTTP/1.1, so a
 * caller that does not read stalls only its own request. Nothing is retried or redirected.
 */
public final class ProxyClient {
  /** For requests that end by themselves. More wait their turn, which spares the apiserver. */
  private static final int POOLED_CONNECTIONS = 100;

  /** Well below the apiserver's 90 s, so that no write meets a connection that is being closed. */
  private static final int IDLE_SECONDS = 30;

  /** Linux doubles it. The kernel holds that much of an answer whose caller does not read. */
  private static final int RECEIVE_BUFFER_BYTES = 128 << 10;

  private static final int CHUNK_BYTES = 32 << 10;

  /** A quiet watch on a dead connection ends after 45 s, as client-go's does. */
  private static final int PROBE_AFTER_SECONDS = 30;

  private static final int PROBES = 3;
  private static final int PROBE_SECONDS = 5;

  /** As many as there can be connections from clients. */
  private static final int MOST_STREAMS = 20_000;

  private final Vertx vertx;
  private final Cluster cluster;
  private final IdentityCache identities;
  private @Nullable Pools current;

  ProxyClient(Vertx vertx, Cluster cluster, IdentityCache identities) {
    this.vertx = vertx;
    this.cluster = cluster;
    this.identities = identities;
  }

  /**
   * Gives a request that has its connection and the identity's headers, and has not been sent.
   *
   * @param uri the path and query, which come after any path of the server's URL
   * @param isLasting whether it is to have a connection to itself
   * @param done completes when the caller has finished with the request, whatever became of it
   */
  public Future<HttpClientRequest> open(
      Context context, String uri, boolean isLasting, Future<Void> done) {
    CompletableFuture<Identity> known = identities.get();
    Future<Identity> identity =
        known.isDone() && !known.isCompletedExceptionally()
            ? Future.succeededFuture(known.join())
            : Future.fromCompletionStage(known, context);
    return identity.compose(
        as -> done.isComplete() ? Future.failedFuture("ended") : open(as, uri, isLasting, done));
  }

  private Future<HttpClientRequest> open(
      Identity identity, String uri, boolean isLasting, Future<Void> done) {
    Url server = cluster.server();
    RequestOptions options =
        new RequestOptions()
            .setHost(server.host())
            .setPort(server.port())
            .setURI(server.path() + uri)
            .setFollowRedirects(false)
            .setConnectTimeout(HttpClients.CONNECT_SECONDS * 1000L);
    identity
        .headers()
        .forEach((name, values) -> values.forEach(one -> options.addHeader(name, one)));
    Pools pools = take(identity.tls());
    Future<HttpClientRequest> opened = (isLasting ? pools.single : pools.shared).request(options);
    done.onComplete(ended -> giveBack(pools));
    opened
        .compose(HttpClientRequest::response)
        .onComplete(
            response -> identities.report(identity, response.statusCode(), null),
            failure -> identities.report(identity, 0, failure));
    return opened;
  }

  private synchronized Pools take(@Nullable Tls tls) {
    Pools before = current;
    if (before != null && Objects.equals(before.tls, tls)) {
      before.users++;
      return before;
    }
    Pools pools = new Pools(tls);
    current = pools;
    if (before != null) {
      giveBack(before);
    }
    pools.users++;
    return pools;
  }

  private synchronized void giveBack(Pools pools) {
    if (--pools.users == 0) {
      pools.shared.close();
      pools.single.close();
    }
  }

  /** The connections of one certificate. After a new one, they last until their requests end. */
  private final class Pools {
    private final @Nullable Tls tls;
    private final HttpClient shared;
    private final HttpClient single;

    /** Its requests, and one more while it is the current one. */
    private int users = 1;

    Pools(@Nullable Tls tls) {
      this.tls = tls;
      HttpClientOptions options =
          new HttpClientOptions()
              .setConnectTimeout(HttpClients.CONNECT_SECONDS * 1000)
              .setKeepAliveTimeout(IDLE_SECONDS)
              .setReceiveBufferSize(RECEIVE_BUFFER_BYTES)
              .setMaxChunkSize(CHUNK_BYTES)
              .setTcpKeepAlive(true);
      options
          .setTcpKeepAliveIdleSeconds(PROBE_AFTER_SECONDS)
          .setTcpKeepAliveCount(PROBES)
          .setTcpKeepAliveIntervalSeconds(PROBE_SECONDS);
      HttpClients.reach(cluster, tls, options);
      this.shared =
          vertx.createHttpClient(options, new PoolOptions().setHttp1MaxSize(POOLED_CONNECTIONS));
      // The callers bound their number, by skim.limits.streams and by memory.
      this.single =
          vertx.createHttpClient(
              new HttpClientOptions(options).setKeepAlive(false),
              new PoolOptions().setHttp1MaxSize(MOST_STREAMS));
    }
  }
}
