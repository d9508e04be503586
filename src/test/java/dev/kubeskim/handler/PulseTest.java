package dev.kubeskim.handler;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PulseTest {
  private final EmbeddedChannel channel = new EmbeddedChannel();
  private final Pulse pulse = new Pulse(channel.eventLoop());

  @Test
  void runsEachTaskOnceASecondUntilItIsRemovedAndThenKeepsNoTimer() {
    channel.freezeTime();
    AtomicInteger runs = new AtomicInteger();
    Map<Runnable, Pulse.Group> groups = new HashMap<>();
    for (int i = 0; i < 100; i++) {
      Runnable task = runs::incrementAndGet;
      groups.put(task, pulse.add(task));
    }

    for (int second = 1; second <= 3; second++) {
      channel.advanceTimeBy(1, TimeUnit.SECONDS);
      channel.runPendingTasks();
      assertThat(runs).hasValue(100 * second);
    }
    groups.forEach((task, group) -> group.remove(task));

    assertThat(channel.runScheduledPendingTasks()).isEqualTo(-1);
  }
}
