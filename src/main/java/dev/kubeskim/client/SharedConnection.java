package dev.kubeskim.client;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.kubeconfig.Cluster;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.LongSupplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One connection to the apiserver: how many requests it can carry, and whether it should be given
 * any more. It is made by its first request. It takes no lock, since Vert.x calls it under its own.
 */
final class SharedConnection {
  /** However many the server allows. One loss should not cut off every store. */
  private static final int MOST_STREAMS = 250;

  /** How long a distrusted connection has to show a sign of life. */
  private static final Duration PING_TIME = Duration.ofSeconds(2);

  private final Vertx vertx;
  private final HttpClient http;
  private final LongSupplier numbers;
  private final CompletableFuture<Void> settled = new CompletableFuture<>();
  private final AtomicBoolean isPinging = new AtomicBoolean();

  private volatile @Nullable HttpConnection http2;
  private volatile long number;
  private volatile int streams = 1;
  private volatile boolean isRetired;
  private volatile boolean wentAway;
  private volatile boolean wasHeard;
  private volatile boolean isHttp1;
  private volatile @Nullable SSLException tlsFailure;

  SharedConnection(Vertx vertx, Cluster cluster, Tls tls, LongSupplier numbers) {
    this.vertx = vertx;
    this.numbers = numbers;
    Tls offering = tls.offeringHttp2(failure -> tlsFailure = failure);
    this.http = HttpClients.openOfferingHttp2(vertx, cluster, offering, this::connected);
  }

  private void connected(HttpConnection connection) {
    number = numbers.getAsLong();
    try {
      allow(connection.remoteSettings().getMaxConcurrentStreams());
      connection.remoteSettingsHandler(settings -> allow(settings.getMaxConcurrentStreams()));
      connection.goAwayHandler(unused -> isRetired = wentAway = true);
      connection.closeHandler(unused -> retire());
      http2 = connection;
    } catch (UnsupportedOperationException noSettings) {
      isHttp1 = true;
    }
    // Not within Vert.x's own handling of the connection, which has yet to reach its pool.
    vertx.runOnContext(unused -> settled.complete(null));
  }

  private void allow(long maxConcurrentStreams) {
    streams = (int) Math.max(1, Math.min(MOST_STREAMS, maxConcurrentStreams));
  }

  <T> CompletableFuture<T> send(Function<HttpClient, CompletableFuture<T>> request) {
    return request
        .apply(http)
        .exceptionally(
            failure -> {
              Throwable cause = failure;
              if (http2 == null && !isHttp1) {
                cause = requireNonNullElse(tlsFailure, failure);
                retire();
                settled.completeExceptionally(cause);
              }
              throw cause instanceof CompletionException as ? as : new CompletionException(cause);
            });
  }

  /** Completes once it is connected or closed, and fails as its first request did otherwise. */
  CompletableFuture<Void> settled() {
    return settled;
  }

  /**
   * Changes each time it connects. Vert.x connects again by itself for a request that crosses the
   * end of the connection, and may then reach another apiserver.
   */
  long number() {
    return number;
  }

  /** How many requests it can carry at once, as far as is known. */
  int streams() {
    return streams;
  }

  boolean isHttp1() {
    return isHttp1;
  }

  /** Whether the server has sent GOAWAY, and so has not acted on the requests that it fails. */
  boolean wentAway() {
    return wentAway;
  }

  /** Lets its requests finish, and has later ones go elsewhere. */
  void retire() {
    isRetired = true;
  }

  boolean isRetired() {
    return isRetired;
  }

  void heard() {
    wasHeard = true;
  }

  /**
   * Closes it, and so fails all its requests, unless it shows a sign of life. Any reply counts,
   * since on a slow link the answer to a PING waits behind them.
   */
  void closeIfDead() {
    HttpConnection connection = http2;
    if (connection != null && isPinging.compareAndSet(false, true)) {
      await(connection.ping(Buffer.buffer(new byte[8])));
    }
  }

  private void await(Future<Buffer> pong) {
    wasHeard = false;
    vertx.setTimer(
        PING_TIME.toMillis(),
        unused -> {
          if (pong.succeeded()) {
            isPinging.set(false);
          } else if (wasHeard) {
            await(pong);
          } else {
            close();
          }
        });
  }

  void close() {
    retire();
    http.close();
    settled.complete(null);
  }
}
