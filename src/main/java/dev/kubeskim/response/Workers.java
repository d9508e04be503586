package dev.kubeskim.response;

import dev.kubeskim.meta.StatusException;
import dev.kubeskim.transport.Exchange;
import io.vertx.core.Future;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** The threads for work that is too long for an event loop. They never wait on anything. */
@Singleton
public final class Workers {
  private static final int MAX_WAITING = 1024;
  private static final int THREADS =
      Math.max(2, Math.min(8, Runtime.getRuntime().availableProcessors()));

  /** Beyond new requests, the queue holds at most a task for each open stream or response. */
  private final ThreadPoolExecutor pool =
      new ThreadPoolExecutor(THREADS, THREADS, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>());

  private final AtomicInteger waiting = new AtomicInteger();

  Workers() {
    pool.setThreadFactory(task -> new Thread(task, "read worker"));
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
  }

  /** Runs a new request's work, unless too many wait already. */
  public <T> Future<T> admit(Exchange exchange, Supplier<T> task) {
    if (waiting.incrementAndGet() > MAX_WAITING) {
      waiting.decrementAndGet();
      return Future.failedFuture(
          StatusException.overLimit("over the limit of " + MAX_WAITING + " long reads at once"));
    }
    return run(exchange, task).andThen(result -> waiting.decrementAndGet());
  }

  /** Runs the task, and completes the future on the exchange's event loop. */
  public <T> Future<T> run(Exchange exchange, Supplier<T> task) {
    CompletableFuture<T> result = CompletableFuture.supplyAsync(task, pool);
    return Future.fromCompletionStage(result, exchange.context());
  }

  public void execute(Runnable task) {
    pool.execute(task);
  }

  @PreDestroy
  void close() {
    pool.shutdownNow();
  }
}
