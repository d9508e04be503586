package dev.kubeskim.client;

import io.fabric8.kubernetes.client.http.HttpClient;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The way that one {@link ClusterClient}'s requests take to the apiserver. */
interface Route extends AutoCloseable {
  /** Has a request made on a connection with these TLS settings, or with null on a plain one. */
  <T> CompletableFuture<T> send(
      @Nullable Tls tls, Function<HttpClient, CompletableFuture<T>> request);

  /** A number that changes whenever the requests are moved to other connections. */
  long number();

  /** Some of a reply has arrived. */
  default void heard() {}

  /** Tells whoever shares the connection that it may be dead, or lead to a sick apiserver. */
  default void distrust() {}

  @Override
  void close();
}
