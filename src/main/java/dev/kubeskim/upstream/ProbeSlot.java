package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;

/**
 * A store's second of the heartbeat, at which it probes. A start or an outage leaves all stores in
 * step, and slots spread them out again. Sixteen share a slot, since each waking of an idle process
 * costs more than the request that it is for.
 *
 * <p>A store moves to its slot with one shorter watch. Watches last whole seconds, so a pause makes
 * up the rest. From then on the heartbeat keeps it there.
 */
final class ProbeSlot {
  private static final int STORES_IN_A_SLOT = 16;

  /** The fractional parts of its multiples lie evenly between 0 and 1, however many there are. */
  private static final double GOLDEN_RATIO = 1.618033988749895;

  private final Ticker clock;
  private final long heartbeatNanos;
  private final boolean isNeeded;
  private final long offsetNanos;
  private boolean isAway;
  private boolean isArriving;

  /** For the store that has so many before it. The first sixteen probe whenever they are due. */
  ProbeSlot(int storesBefore, Duration heartbeat, Ticker clock) {
    int slot = storesBefore / STORES_IN_A_SLOT;
    this.clock = clock;
    this.heartbeatNanos = heartbeat.toNanos();
    this.isNeeded = slot > 0;
    this.offsetNanos = (long) (slot * GOLDEN_RATIO % 1 * heartbeatNanos);
  }

  /** A list or a gap sets the time of the next probe. */
  void leave() {
    isAway = isNeeded;
    isArriving = false;
  }

  /** The length of a watch that may last up to so many seconds. */
  long shorten(long seconds) {
    long toSlot = untilSlot().toSeconds();
    isArriving = isAway && toSlot >= 1 && toSlot <= seconds;
    return isArriving ? toSlot : seconds;
  }

  /** The pause between a watch and the probe. A store that has events is not kept from them. */
  Duration pause(boolean isIdle) {
    if (!isArriving) {
      return Duration.ZERO;
    }
    isAway = isArriving = false;
    Duration rest = untilSlot();
    return isIdle && rest.toSeconds() == 0 ? rest : Duration.ZERO;
  }

  private Duration untilSlot() {
    return Duration.ofNanos(Math.floorMod(offsetNanos - clock.read(), heartbeatNanos));
  }
}
