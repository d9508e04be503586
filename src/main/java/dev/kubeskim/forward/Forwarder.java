package dev.kubeskim.forward;

import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.client.ProxyClient;
import dev.kubeskim.config.Settings;
import dev.kubeskim.handler.OpenRequests;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.meta.Verb;
import dev.kubeskim.request.Target;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.Workers;
import dev.kubeskim.transport.SocketWriter;
import io.vertx.core.http.HttpHeaders;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Consumer;

/** Admits a request that is to be forwarded, and chooses whose rights it has. */
@Singleton
public record Forwarder(
    Settings settings,
    Provider<ClusterCredentials> credentials,
    Catalog catalog,
    OpenRequests open,
    SocketWriter socket,
    BufferLimit buffers,
    ClientMemory memory,
    Workers workers,
    ForwardCounts counts) {

  /**
   * Sends the request to the apiserver, once, and passes its answer on.
   *
   * @param follow takes the route's way for an outage
   */
  public void forward(ApiExchange exchange, Route.Apiserver route, Consumer<Route> follow) {
    checkUpgrade(exchange, route.target());
    buffers.checkRoom(BufferLimit.CHUNK_BYTES);
    new ForwardedRequest(this, exchange, route, follow).send(clientFor(exchange));
  }

  /**
   * Whether the caches have lost the apiserver too. Only then may a client get discovery of just
   * what is cached: a controller that could still write might act on what it lacks.
   */
  boolean isOutage() {
    List<SyncState> states =
        catalog.resources().stream().map(each -> each.status().state()).toList();
    return states.contains(SyncState.STALE) && !states.contains(SyncState.SYNCED);
  }

  private static void checkUpgrade(ApiExchange exchange, Target target) {
    if (exchange.header(HttpHeaders.UPGRADE) != null
        && !"h2c".equals(exchange.header(HttpHeaders.UPGRADE))
        && !(exchange.wantsWebSocket() && target.verb() == Verb.WATCH)) {
      throw StatusException.badRequest("only a watch can be upgraded, and only to a WebSocket");
    }
  }

  /** Only a caller on loopback who brings no credentials at all gets ours. */
  private ProxyClient clientFor(ApiExchange exchange) {
    ClusterCredentials cluster = credentials.get();
    if (exchange.header(HttpHeaders.AUTHORIZATION) == null
        && !settings.authenticates()
        && settings.onLoopback()) {
      return cluster.asOurselves();
    }
    if (!cluster.cluster().server().isTls()) {
      // What listens there is most likely a proxy, which would add credentials of its own.
      throw StatusException.forbidden(
          "a caller's token is forwarded only over TLS, and the kubeconfig's server is http://");
    }
    return cluster.asNobody();
  }
}
