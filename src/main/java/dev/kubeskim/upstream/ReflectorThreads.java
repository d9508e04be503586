package dev.kubeskim.upstream;

import java.util.List;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads that {@link TaskQueue}s share. One of them takes every task that finds it idle. A
 * plain pool would wake each thread in turn, and their cold stacks make a write a tenth dearer. The
 * others take the timers, and any backlog. Once it is shut down, tasks are dropped.
 */
final class ReflectorThreads extends ScheduledThreadPoolExecutor {
  private final ThreadPoolExecutor favourite;

  /** There must be at least two. */
  ReflectorThreads(String name, int count) {
    super(count - 1, task -> daemon(task, name), new DiscardPolicy());
    setRemoveOnCancelPolicy(true);
    setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    this.favourite =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            getThreadFactory(),
            (task, busy) -> super.execute(task));
  }

  private static Thread daemon(Runnable task, String name) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public void execute(Runnable task) {
    favourite.execute(task);
  }

  @Override
  public void shutdown() {
    favourite.shutdown();
    super.shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    favourite.shutdownNow();
    return super.shutdownNow();
  }

  @Override
  public boolean isTerminated() {
    return favourite.isTerminated() && super.isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    long deadline = System.nanoTime() + unit.toNanos(timeout);
    return favourite.awaitTermination(timeout, unit)
        && super.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
  }
}
