package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.ChainHeader;
import dev.kubeskim.client.ClusterClient;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BufferUtil;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One request and its reply, with back-pressure and a limit on each wait. The event loop only hands
 * chunks over. All else happens in tasks of the caller's queue, and so does the end of the future.
 */
final class Call<T> implements AsyncBody.Consumer<List<ByteBuffer>> {
  // No chunk is asked for while this much is queued. Hundreds of watches may be behind at once.
  private static final int READ_AHEAD_BYTES = 8 << 10;
  private static final int LARGE_READ_AHEAD_BYTES = 128 << 10;

  /** What a queued chunk costs beside its bytes. */
  private static final int TASK_BYTES = 128;

  /**
   * Asks another kube-skim for its shape, and for nothing but what it caches. An apiserver takes no
   * notice.
   */
  static final Map<String, String> HEADERS = Map.of(ChainHeader.NAME, "1");

  private interface Task {
    void run() throws IOException, TimeoutException;
  }

  private final String server;
  private final Request request;
  private final TaskQueue tasks;
  private final LongConsumer received;
  private final int readAhead;
  private final CompletableFuture<T> result = new CompletableFuture<>();
  private final AtomicInteger queuedBytes = new AtomicInteger();

  private BodyReader<T> reader;
  private @Nullable AsyncBody body;
  private TaskQueue.@Nullable Timer deadline;
  private long openedAt;
  private long heardAt;
  private boolean isExhausted;
  private boolean hasTimedOut;

  /** {@code received} is told each chunk's size. */
  Call(
      String server,
      Request request,
      BodyReader<T> reader,
      TaskQueue tasks,
      LongConsumer received) {
    this.server = server;
    this.request = request;
    this.reader = reader;
    this.tasks = tasks;
    this.received = received;
    this.readAhead = request.large() ? LARGE_READ_AHEAD_BYTES : READ_AHEAD_BYTES;
  }

  CompletableFuture<T> send(ClusterClient client) {
    // The time that a credential plugin takes is not the apiserver's.
    CompletableFuture<Void> credentials = client.awaitCredentials();
    credentials.whenComplete(
        (unused, failure) -> later(failure == null ? () -> ask(client) : () -> broke(failure)));
    return result;
  }

  private void ask(ClusterClient client) {
    deadline = tasks.after(request.forHeaders(), () -> now(this::giveUpOnHeaders));
    client
        .get(request.path(), request.large(), HEADERS, this)
        .whenComplete(
            (response, failure) -> {
              if (failure == null) {
                accept(response);
              } else {
                later(() -> broke(failure));
              }
            });
  }

  /** Runs on the event loop, so that a small reply is handed over whole, with one waking. */
  private void accept(HttpResponse<AsyncBody> response) {
    AsyncBody opened = response.body();
    tasks.execute(
        () -> {
          if (result.isDone()) {
            opened.cancel();
          }
          now(() -> open(response));
        });
    opened.done().whenComplete((unused, failure) -> later(() -> end(failure)));
    opened.consume();
  }

  private void giveUpOnHeaders() throws TimeoutException {
    hasTimedOut = true;
    throw new TimeoutException();
  }

  private void open(HttpResponse<AsyncBody> response) throws IOException {
    body = response.body();
    if (response.isSuccessful()) {
      reader.open(response);
    } else {
      reader =
          Replies.refusal(request.phase(), server, response.code(), response.header("Retry-After"));
    }
    if ("gzip".equals(response.header("Content-Encoding"))) {
      reader = new Gunzip<>(reader);
    }
    openedAt = heardAt = System.nanoTime();
    requireNonNull(deadline).cancel();
    watchForSilence();
  }

  /** Chunks only note their time, so that a busy reply does not set a timer for each. */
  private void watchForSilence() throws IOException {
    Duration limit = request.forBody().apply(Duration.ofNanos(heardAt - openedAt));
    Duration left = limit.minusNanos(System.nanoTime() - heardAt);
    if (left.isNegative() && queuedBytes.get() == 0) {
      hasTimedOut = true;
      throw new IOException("the connection has gone silent");
    }
    deadline = tasks.after(left, () -> now(this::watchForSilence));
  }

  /** Runs on the event loop. One chunk is asked for at a time: here, or else when there is room. */
  @Override
  public void consume(List<ByteBuffer> buffers, AsyncBody source) {
    byte[] chunk = BufferUtil.toArray(buffers);
    int cost = chunk.length + TASK_BYTES;
    boolean hasRoom = queuedBytes.addAndGet(cost) < readAhead;
    later(
        () -> {
          int left = queuedBytes.addAndGet(-cost);
          if (left < readAhead && left + cost >= readAhead) {
            source.consume();
          }
          received.accept(chunk.length);
          reader.read(chunk);
          heardAt = System.nanoTime();
        });
    if (hasRoom) {
      source.consume();
    }
  }

  private void end(@Nullable Throwable failure) throws IOException {
    if (failure != null) {
      throw new IOException("the connection broke", failure);
    }
    isExhausted = true;
    T value = reader.end();
    release();
    result.complete(value);
  }

  private void later(Task task) {
    tasks.execute(() -> now(task));
  }

  private void now(Task task) {
    try {
      if (!result.isDone()) {
        task.run();
      }
    } catch (IOException | TimeoutException | IllegalArgumentException e) {
      broke(e);
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }

  private void broke(Throwable cause) {
    fail(UpstreamException.broken(request.phase(), cause));
  }

  /** Gives the reply up, and fails the future with {@link CancellationException}. */
  void cancel() {
    fail(new CancellationException());
  }

  private void fail(Throwable failure) {
    if (!result.isDone()) {
      release();
      result.completeExceptionally(failure);
    }
  }

  private void release() {
    if (deadline != null) {
      deadline.cancel();
    }
    if (body != null && !body.done().isDone()) {
      body.cancel();
    }
    reader.close();
  }

  Request request() {
    return request;
  }

  /** Whether the reply was read to its end. */
  boolean isExhausted() {
    return isExhausted;
  }

  /** Whether the apiserver was silent for too long. */
  boolean hasTimedOut() {
    return hasTimedOut;
  }
}
