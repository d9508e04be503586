package dev.kubeskim.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.fabric8.kubernetes.client.http.HttpClient;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The TLS connections that reflectors share. Each client has a seat on one, which is the right to
 * one request at a time. It keeps that seat while the connection lasts, so that its watches and the
 * reads that check them reach the same apiserver.
 *
 * <p>An HTTP/2 connection has a seat for each stream that the server allows. One more connection is
 * opened when all seats are taken, however many clients wait. An HTTP/1.1 connection has one seat.
 * A connection is closed when its last client leaves.
 */
final class SharedConnections {
  /** A younger one outlives distrust, so that requests that always hang cause few handshakes. */
  private static final Duration SHORTEST_LIFE = Duration.ofSeconds(10);

  /** A connection, and who is on it. The pool's lock guards the counts. */
  private final class Entry {
    final Instant openedAt = clock.instant();
    final Tls tls;
    final SharedConnection connection;
    int seats;

    /** Requests that have no headers yet cannot be reset, and hold a stream after their client. */
    int abandoned;

    Entry(Tls tls) {
      this.tls = tls;
      this.connection = opener.apply(tls, opened::incrementAndGet);
    }

    boolean serves(Tls wanted) {
      return tls.equals(wanted) && !connection.isRetired();
    }
  }

  private final BiFunction<Tls, LongSupplier, SharedConnection> opener;
  private final InstantSource clock;
  private final List<Entry> entries = new ArrayList<>();
  private final AtomicLong opened = new AtomicLong();

  /** Whether the server chose HTTP/1.1 the last time, so that nobody need wait to share. */
  private volatile boolean expectsHttp1;

  SharedConnections(BiFunction<Tls, LongSupplier, SharedConnection> opener, InstantSource clock) {
    this.opener = opener;
    this.clock = clock;
  }

  /** A route for one GET at a time. */
  Route newSeat() {
    return new Seat();
  }

  /** A connection with a free seat, or else one that is still connecting, or else a new one. */
  private Entry choose(Tls tls) {
    Entry connecting = null;
    for (Entry entry : entries) {
      if (entry.serves(tls)) {
        if (!entry.connection.settled().isDone()) {
          connecting = entry;
        } else if (entry.seats + entry.abandoned < entry.connection.streams()) {
          return entry;
        }
      }
    }
    if (connecting != null && !expectsHttp1) {
      return connecting;
    }
    Entry added = new Entry(tls);
    added.connection.settled().thenRun(() -> expectsHttp1 = added.connection.isHttp1());
    entries.add(added);
    return added;
  }

  private final class Seat implements Route {
    private volatile @Nullable Entry entry;
    private volatile CompletableFuture<?> latest = completedFuture(null);
    private boolean closed;

    @Override
    public <T> CompletableFuture<T> send(
        @Nullable Tls tls, Function<HttpClient, CompletableFuture<T>> request) {
      Tls wanted = requireNonNull(tls);
      return take(wanted)
          .thenCompose(
              first ->
                  sendOn(first, request)
                      .exceptionallyCompose(
                          // The request has crossed a GOAWAY, which is routine.
                          failure ->
                              first.wentAway()
                                  ? take(wanted).thenCompose(second -> sendOn(second, request))
                                  : failedFuture(failure)));
    }

    private <T> CompletableFuture<T> sendOn(
        SharedConnection connection, Function<HttpClient, CompletableFuture<T>> request) {
      CompletableFuture<T> sent = connection.send(request);
      latest = sent;
      return sent;
    }

    private CompletableFuture<SharedConnection> take(Tls tls) {
      Entry held = entry;
      if (held != null && held.serves(tls)) {
        return completedFuture(held.connection);
      }
      leave();
      Entry chosen;
      synchronized (SharedConnections.this) {
        if (closed) {
          return failedFuture(new IllegalStateException("the client is closed"));
        }
        chosen = choose(tls);
        if (chosen.seats + chosen.abandoned < chosen.connection.streams()) {
          chosen.seats++;
          entry = chosen;
          return completedFuture(chosen.connection);
        }
      }
      return chosen.connection.settled().thenCompose(unused -> take(tls));
    }

    private void leave() {
      Entry left;
      boolean isEmpty;
      synchronized (SharedConnections.this) {
        left = entry;
        entry = null;
        if (left == null) {
          return;
        }
        left.abandoned++;
        isEmpty = --left.seats == 0;
        if (isEmpty) {
          entries.remove(left);
        }
      }
      latest.whenComplete(
          (response, failure) -> {
            synchronized (SharedConnections.this) {
              left.abandoned--;
            }
          });
      if (isEmpty) {
        left.connection.close();
      }
    }

    @Override
    public long number() {
      Entry held = entry;
      return held == null ? 0 : held.connection.number();
    }

    @Override
    public void heard() {
      Entry held = entry;
      if (held != null) {
        held.connection.heard();
      }
    }

    @Override
    public void distrust() {
      Entry held = entry;
      if (held != null) {
        if (clock.instant().isAfter(held.openedAt.plus(SHORTEST_LIFE))) {
          held.connection.retire();
        }
        held.connection.closeIfDead();
      }
    }

    @Override
    public void close() {
      synchronized (SharedConnections.this) {
        closed = true;
      }
      leave();
    }
  }
}
