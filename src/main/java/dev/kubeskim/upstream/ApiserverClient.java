package dev.kubeskim.upstream;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.kubeskim.client.ClusterClient;
import dev.kubeskim.client.Endpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A line to the apiserver, for the tasks of one queue. Requests that follow one another take the
 * same connection, and so reach the same apiserver. One that is made meanwhile takes any.
 */
final class ApiserverClient implements AutoCloseable {
  /** A request that hangs holds its turn no longer than this, so that others are only slowed. */
  private static final Duration LONGEST_TURN = Duration.ofSeconds(1);

  private final Endpoint server;
  private final TaskQueue tasks;

  /** How to give up each request that is under way, or is waiting for its turn. */
  private final List<Runnable> cancellations = new ArrayList<>(2);

  private @Nullable ClusterClient line;
  private boolean isLineBusy;
  private @Nullable ClusterClient lastClient;
  private long lastConnection;
  private long moves;

  ApiserverClient(Endpoint server, TaskQueue tasks) {
    this.server = server;
    this.tasks = tasks;
  }

  /** As {@link #get}, once it has a turn. Hundreds of stores may want the same at one moment. */
  <T> CompletableFuture<T> getInTurn(
      Turns turns, Request request, Supplier<BodyReader<T>> reader, LongConsumer received) {
    Turns.Turn turn = turns.ask(tasks);
    Runnable giveBack = turn::giveBack;
    cancellations.add(giveBack);
    return turn.granted()
        .whenComplete((unused, cancelled) -> cancellations.remove(giveBack))
        .thenCompose(
            unused -> {
              TaskQueue.Timer overdue = tasks.after(LONGEST_TURN, giveBack);
              return get(request, reader, received)
                  .whenComplete(
                      (reply, failure) -> {
                        overdue.cancel();
                        turn.giveBack();
                      });
            });
  }

  /** What messages call the server. */
  String serverName() {
    return server.name();
  }

  /** Makes a request and reads its reply. {@code received} is told each chunk's size. */
  <T> CompletableFuture<T> get(
      Request request, Supplier<BodyReader<T>> reader, LongConsumer received) {
    Supplier<CompletableFuture<T>> once =
        () -> send(new Call<>(server.name(), request, reader.get(), tasks, received));
    // A 401 has had our credentials renewed.
    return Futures.catching(once.get(), e -> e.code() == 401 ? once.get() : failedFuture(e));
  }

  private <T> CompletableFuture<T> send(Call<T> call) {
    ClusterClient client = line != null && !isLineBusy ? line : server.newSharingClient();
    line = line != null ? line : client;
    isLineBusy = true;
    Runnable cancellation = call::cancel;
    cancellations.add(cancellation);
    return call.send(client)
        .whenComplete(
            (reply, failure) -> {
              cancellations.remove(cancellation);
              release(client, call);
            });
  }

  private void release(ClusterClient client, Call<?> call) {
    boolean isLine = client.equals(line);
    if (!call.request().large()) {
      moves += client.equals(lastClient) && client.connectionNumber() == lastConnection ? 0 : 1;
      lastClient = client;
      lastConnection = client.connectionNumber();
    }
    isLineBusy &= !isLine;
    if (call.hasTimedOut()) {
      client.closeInDistrust();
    } else if (!isLine || !call.isExhausted()) {
      // Over HTTP/1.1, the reset of a reply left unread may hit the next request.
      client.close();
    }
    line = isLine && !call.isExhausted() ? null : line;
  }

  /** How often a small request has taken another connection than the one before it did. */
  long moves() {
    return moves;
  }

  /** Gives up the line, so that the next request takes a connection that is in use or new. */
  void hangUp() {
    if (line != null && !isLineBusy) {
      line.close();
    }
    line = null;
  }

  /** Has the next request take a new connection. */
  void disconnect() {
    if (line != null && !isLineBusy) {
      line.closeInDistrust();
    }
    line = null;
  }

  /** Gives up every request. Their futures have failed as cancelled when this returns. */
  void cancel() {
    List.copyOf(cancellations).forEach(Runnable::run);
  }

  @Override
  public void close() {
    cancel();
    hangUp();
  }
}
