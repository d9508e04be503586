package dev.kubeskim.upstream;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A pool whose work is done by the test's thread, and whose timers follow a {@link FakeClock}. */
final class FakeThreads extends ScheduledThreadPoolExecutor {
  private final FakeClock clock;
  private final Queue<Runnable> due = new ArrayDeque<>();
  private final List<ScheduledFuture<?>> timers = new ArrayList<>();

  FakeThreads(FakeClock clock) {
    super(0, never -> null);
    this.clock = clock;
  }

  @Override
  public void execute(Runnable task) {
    due.add(task);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    // With no thread, this future serves only to be cancelled.
    ScheduledFuture<?> timer = super.schedule(() -> {}, delay, unit);
    timers.add(timer);
    clock.after(
        Duration.ofNanos(unit.toNanos(delay)),
        () -> {
          if (timer.cancel(false)) {
            execute(task);
          }
        });
    return timer;
  }

  /** Works until nothing is due. */
  void work() {
    while (!due.isEmpty()) {
      due.remove().run();
    }
  }

  long timersSet() {
    return timers.stream().filter(timer -> !timer.isDone()).count();
  }
}
