package dev.kubeskim.handler;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks once a second on one event loop, which alone may call it. Tasks that begin in the same
 * tenth of a second share a timer, since waking the loop costs more than most tasks do.
 */
final class Pulse {
  private static final long PERIOD_MILLIS = 1000;
  private static final int GROUPS = 10;

  /** Tasks with one timer, which runs for as long as there are any. */
  final class Group {
    private final Set<Runnable> tasks = new LinkedHashSet<>();
    private @Nullable Future<?> timer;

    private void add(Runnable task) {
      tasks.add(task);
      if (timer == null) {
        timer =
            loop.scheduleWithFixedDelay(
                this::run, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
      }
    }

    void remove(Runnable task) {
      tasks.remove(task);
      if (tasks.isEmpty() && timer != null) {
        timer.cancel(false);
        timer = null;
      }
    }

    private void run() {
      tasks.forEach(Runnable::run);
    }
  }

  private final ScheduledExecutorService loop;
  private final List<Group> groups = Stream.generate(Group::new).limit(GROUPS).toList();

  Pulse(ScheduledExecutorService loop) {
    this.loop = loop;
  }

  /**
   * Gives the group that the task is in. It first runs within a second, and must only hand its work
   * to the loop: it may not throw, or add or remove a task.
   */
  Group add(Runnable task) {
    long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    Group group = groups.get(Math.floorMod(millis * GROUPS / PERIOD_MILLIS, GROUPS));
    group.add(task);
    return group;
  }
}
