package dev.kubeskim.response;

import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.Cost;
import dev.kubeskim.transport.Exchange;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * The threads for work that is too long for an event loop. Each class of {@link Cost} has a lane of
 * its own threads, so a task never waits behind one that is many times as dear.
 */
@Singleton
public final class Workers {
  private static final int MAX_WAITING = 1024;

  /** Behind so many, a request may stay as a watch does, and must leave room for other lanes. */
  private static final int LONG_QUEUE = 16;

  /** How many threads each of the two cheaper lanes has. */
  public static final int THREADS =
      Math.max(2, Math.min(8, Runtime.getRuntime().availableProcessors()));

  /** How many results of one thread may be waiting for an event loop. */
  private static final int RESULTS_AHEAD = 4;

  private final List<Lane> lanes =
      List.of(new Lane(THREADS), new Lane(THREADS), new Lane(THREADS / 2), new Lane(THREADS / 2));

  private final ClientMemory memory;

  Workers(ClientMemory memory) {
    this.memory = memory;
  }

  /** Refuses a new request if too many wait in its lane, or they hold too much meanwhile. */
  public void checkRoom(Cost cost) {
    int waiting = lane(cost).pool.getQueue().size();
    if (waiting >= LONG_QUEUE) {
      memory.checkRoom(ClientMemory.Use.LASTING);
    }
    if (waiting >= MAX_WAITING) {
      throw StatusException.overLimit(
          "over the limit of " + MAX_WAITING + " long reads of this cost that are waiting to run");
    }
  }

  /**
   * Runs a task for a client, and completes the future on the exchange's event loop. If the client
   * leaves, the task is dropped or interrupted. The future completes only once it has stopped.
   */
  public <T> Future<T> run(Exchange exchange, Cost cost, Supplier<T> task) {
    Job<T> job = new Job<>(exchange, lane(cost), task);
    job.start();
    exchange.setWork(job::cancel);
    return job.outcome.future();
  }

  /** The same for a short task that other clients may be waiting for too, and so always runs. */
  public <T> Future<T> runShared(Exchange exchange, Supplier<T> task) {
    Job<T> job = new Job<>(exchange, lane(Cost.LOW), task);
    job.start();
    return job.outcome.future();
  }

  /** Runs a task that sees to its own results and failures. Gives the way to cancel it. */
  public Runnable execute(Cost cost, Runnable task) {
    FutureTask<Void> cancellable = new FutureTask<>(task, null);
    ThreadPoolExecutor pool = lane(cost).pool;
    pool.execute(cancellable);
    return () -> {
      cancellable.cancel(true);
      pool.remove(cancellable);
    };
  }

  /** For short tasks that always run, and see to their own results. */
  public Executor executor(Cost cost) {
    return lane(cost).pool;
  }

  private Lane lane(Cost cost) {
    return lanes.get(Math.max(0, cost.compareTo(Cost.LOW)));
  }

  @PreDestroy
  void close() {
    lanes.forEach(lane -> lane.pool.shutdownNow());
  }

  private static final class Lane {
    /** Beyond new requests, the queue holds at most a task for each open stream or response. */
    final ThreadPoolExecutor pool;

    /** Workers can make results far faster than a busy event loop takes them. */
    final Semaphore resultsAhead;

    Lane(int threads) {
      pool =
          new ThreadPoolExecutor(
              threads, threads, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
      pool.setThreadFactory(task -> new Thread(task, "read worker"));
      pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
      pool.allowCoreThreadTimeOut(true);
      resultsAhead = new Semaphore(RESULTS_AHEAD * threads);
    }
  }

  private static final class Job<T> {
    final Promise<T> outcome = Promise.promise();
    private final Exchange exchange;
    private final Lane lane;
    private final Supplier<T> task;
    private final FutureTask<Void> cancellable = new FutureTask<>(this::work, null);

    /** Set by whichever comes first, the worker or the cancellation. That one gives the outcome. */
    private final AtomicBoolean claimed = new AtomicBoolean();

    Job(Exchange exchange, Lane lane, Supplier<T> task) {
      this.exchange = exchange;
      this.lane = lane;
      this.task = task;
    }

    void start() {
      lane.pool.execute(cancellable);
    }

    private void work() {
      if (claimed.getAndSet(true)) {
        return;
      }
      Runnable deliver;
      try {
        T result = task.get();
        deliver = () -> outcome.complete(result);
      } catch (RuntimeException | Error e) {
        deliver = () -> outcome.fail(e);
      }
      handOver(deliver);
    }

    private void handOver(Runnable deliver) {
      try {
        lane.resultsAhead.acquire();
      } catch (InterruptedException cancelled) {
        exchange.execute(deliver);
        return;
      }
      exchange.execute(
          () -> {
            lane.resultsAhead.release();
            exchange.setWork(null);
            deliver.run();
          });
    }

    void cancel() {
      cancellable.cancel(true);
      if (!claimed.getAndSet(true)) {
        lane.pool.remove(cancellable);
        exchange.execute(() -> outcome.fail(new CancellationException()));
      }
    }
  }
}
