package dev.kubeskim.upstream;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks one at a time and in order, on threads that it shares with other queues. It stands in
 * for a thread: what only its tasks touch needs no lock.
 */
public final class TaskQueue implements Executor {
  private static final Logger LOG = Logger.getLogger(TaskQueue.class);

  /** After so many tasks it goes behind the other queues, so that a busy one starves none. */
  private static final int TASKS_IN_A_ROW = 16;

  /** How long the process waits at its end for a thread that reads from the apiserver. */
  static final Duration LONGEST_STOP = Duration.ofSeconds(5);

  /** A task that waits for its time. */
  static final class Timer {
    private @Nullable Future<?> waiting;
    private boolean cancelled;

    /** Only a task of the queue may call this. The timer's task then never runs. */
    void cancel() {
      cancelled = true;
      if (waiting != null) {
        waiting.cancel(false);
      }
    }
  }

  private final ScheduledExecutorService threads;
  private final Queue<Runnable> tasks = new ArrayDeque<>(4);
  private boolean isRunning;

  TaskQueue(ScheduledExecutorService threads) {
    this.threads = threads;
  }

  /** Waits for the last task, since Vert.x is closed next and fails whatever still uses it. */
  static void stop(ScheduledExecutorService threads) {
    threads.shutdown();
    try {
      if (!threads.awaitTermination(LONGEST_STOP.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.warn("a read from the apiserver takes too long to end; stopping without it");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void execute(Runnable task) {
    if (add(task)) {
      threads.execute(this::run);
    }
  }

  /** Queues the task once the pause is over. Only a task of the queue may call this. */
  Timer after(Duration pause, Runnable task) {
    Timer timer = new Timer();
    Runnable unlessCancelled =
        () -> {
          if (!timer.cancelled) {
            task.run();
          }
        };
    if (pause.isZero()) {
      execute(unlessCancelled);
    } else {
      timer.waiting =
          threads.schedule(() -> execute(unlessCancelled), pause.toNanos(), TimeUnit.NANOSECONDS);
    }
    return timer;
  }

  /** Says whether the queue needs a thread. */
  private synchronized boolean add(Runnable task) {
    tasks.add(task);
    boolean wasIdle = !isRunning;
    isRunning = true;
    return wasIdle;
  }

  private synchronized @Nullable Runnable next() {
    isRunning = !tasks.isEmpty();
    return tasks.poll();
  }

  private void run() {
    for (int i = 0; i < TASKS_IN_A_ROW; i++) {
      Runnable task = next();
      if (task == null) {
        return;
      }
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        LOG.error("internal error", e);
      }
    }
    threads.execute(this::run);
  }
}
