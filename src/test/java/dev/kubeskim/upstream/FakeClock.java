package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A clock that moves in ticks when it is told to, and runs the chores that fall due. */
final class FakeClock implements Ticker {
  static final Duration TICK = Duration.ofMillis(100);

  private final List<Runnable> chores = new ArrayList<>();
  private long now;

  @Override
  public long read() {
    return now;
  }

  void pass(Duration time) {
    for (long end = now + time.toNanos(); now < end; ) {
      now = Math.min(end, now + TICK.toNanos());
      List.copyOf(chores).forEach(Runnable::run);
    }
  }

  void after(Duration delay, Runnable chore) {
    long due = now + delay.toNanos();
    chores.add(
        new Runnable() {
          @Override
          public void run() {
            if (now >= due) {
              chores.remove(this);
              chore.run();
            }
          }
        });
  }

  void every(Duration period, Runnable chore) {
    after(
        period,
        () -> {
          chore.run();
          every(period, chore);
        });
  }
}
