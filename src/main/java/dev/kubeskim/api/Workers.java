package dev.kubeskim.api;

import io.vertx.core.Context;
import io.vertx.core.Future;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** The threads for work that is too long for an event loop. They never wait on anything. */
final class Workers implements AutoCloseable {
  private static final int MAX_WAITING = 1024;

  /** Beyond new requests, the queue holds at most a task for each open stream or response. */
  private final ThreadPoolExecutor pool;

  private final AtomicInteger waiting = new AtomicInteger();

  Workers() {
    int threads = Math.max(2, Math.min(8, Runtime.getRuntime().availableProcessors()));
    pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            task -> {
              Thread thread = new Thread(task, "read worker");
              thread.setDaemon(true);
              return thread;
            },
            new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
  }

  /** Runs a new request's evaluation, unless too many wait already. */
  <T> Future<T> admit(Context context, Supplier<T> task) {
    if (waiting.incrementAndGet() > MAX_WAITING) {
      waiting.decrementAndGet();
      return Future.failedFuture(
          StatusException.overLimit("over the limit of " + MAX_WAITING + " long reads at once"));
    }
    return run(context, task).andThen(result -> waiting.decrementAndGet());
  }

  /** Runs the task, and completes the future on the context. */
  <T> Future<T> run(Context context, Supplier<T> task) {
    return Future.fromCompletionStage(CompletableFuture.supplyAsync(task, pool), context);
  }

  void execute(Runnable task) {
    pool.execute(task);
  }

  @Override
  public void close() {
    pool.shutdownNow();
  }
}
