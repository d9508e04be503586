package dev.kubeskim.client;

import dev.kubeskim.kubeconfig.Cluster;
import io.vertx.core.Vertx;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** One server, with our identity on it and the connections that its clients share. */
public final class Endpoint {
  private final String name;
  private final Vertx vertx;
  private final String userAgent;
  private final Cluster cluster;
  private final IdentityCache identities;
  private final @Nullable SharedConnections shared;

  Endpoint(
      String name,
      Vertx vertx,
      String userAgent,
      Cluster cluster,
      IdentityCache identities,
      boolean allowsHttp2,
      InstantSource clock) {
    this.name = name;
    this.vertx = vertx;
    this.userAgent = userAgent;
    this.cluster = cluster;
    this.identities = identities;
    this.shared =
        allowsHttp2 && cluster.server().isTls()
            ? new SharedConnections(
                (tls, numbers) -> new SharedConnection(vertx, cluster, tls, numbers), clock)
            : null;
  }

  /** What a message calls it. */
  public String name() {
    return name;
  }

  /** The address, with no slash at the end. */
  public String url() {
    return cluster.server().toString();
  }

  Cluster cluster() {
    return cluster;
  }

  /** A client with at most this many connections, which are its own. */
  public ClusterClient newClient(int maxConnections) {
    Route own = new OwnConnections(tls -> HttpClients.open(vertx, cluster, tls, maxConnections));
    return new ClusterClient(cluster, userAgent, identities, own);
  }

  /** A client for one GET at a time, which shares a connection if the server speaks HTTP/2. */
  public ClusterClient newSharingClient() {
    return shared == null
        ? newClient(1)
        : new ClusterClient(cluster, userAgent, identities, shared.newSeat());
  }
}
