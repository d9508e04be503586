package dev.kubeskim.client;

import io.fabric8.kubernetes.client.http.HttpClient;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** HTTP/1.1 connections that one client has to itself. A new certificate closes them. */
final class OwnConnections implements Route {
  private final Function<@Nullable Tls, HttpClient> opener;
  private @Nullable HttpClient http;
  private @Nullable Tls openedWith;
  private long opened;
  private boolean closed;

  OwnConnections(Function<@Nullable Tls, HttpClient> opener) {
    this.opener = opener;
  }

  @Override
  public <T> CompletableFuture<T> send(
      @Nullable Tls tls, Function<HttpClient, CompletableFuture<T>> request) {
    return request.apply(clientFor(tls));
  }

  private synchronized HttpClient clientFor(@Nullable Tls tls) {
    if (closed) {
      throw new IllegalStateException("the client is closed");
    }
    if (http == null || !Objects.equals(tls, openedWith)) {
      if (http != null) {
        http.close();
      }
      http = opener.apply(tls);
      openedWith = tls;
      opened++;
    }
    return http;
  }

  @Override
  public synchronized long number() {
    return opened;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (http != null) {
      http.close();
    }
  }
}
