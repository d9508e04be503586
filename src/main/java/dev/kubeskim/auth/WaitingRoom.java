package dev.kubeskim.auth;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/**
 * The memory and the timer that the waiters of all throttles share. A waiter keeps its token and
 * its path even after its client has left, and there is a throttle for each user, so only one total
 * bounds them.
 */
final class WaitingRoom {
  static final int MAX_BYTES = 4 << 20;

  /** An allowance for a waiter's futures and its entry in the cache. */
  private static final int OVERHEAD_BYTES = 1024;

  private final Semaphore freeBytes = new Semaphore(MAX_BYTES);
  private final Function<Duration, Executor> after;

  /** {@code after} gives an executor that runs a task after a pause. */
  WaitingRoom(Function<Duration, Executor> after) {
    this.after = after;
  }

  static WaitingRoom inRealTime() {
    return new WaitingRoom(
        pause -> CompletableFuture.delayedExecutor(pause.toNanos(), NANOSECONDS, Runnable::run));
  }

  /** What a waiter counts for. Its text is there twice: in the request, and as it was parsed. */
  static int bytesFor(int characters) {
    return OVERHEAD_BYTES + 2 * characters;
  }

  /** If there is room, {@link #leave} must follow. */
  boolean tryEnter(int bytes) {
    return freeBytes.tryAcquire(bytes);
  }

  void leave(int bytes) {
    freeBytes.release(bytes);
  }

  void schedule(Duration pause, Runnable task) {
    after.apply(pause).execute(task);
  }
}
