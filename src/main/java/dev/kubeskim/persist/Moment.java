package dev.kubeskim.persist;

import com.github.benmanes.caffeine.cache.Ticker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A time by two clocks, since neither is enough. The wall clock can be set back. The monotonic one
 * cannot, but it begins anew at each boot, and stands still while the machine is suspended.
 *
 * @param boot the same for all moments whose {@code ticks} can be compared
 * @param ticks the monotonic clock, in nanoseconds
 */
record Moment(Instant wall, UUID boot, long ticks) {
  static Supplier<Moment> clock(Ticker ticker) {
    UUID boot = bootId();
    return () -> new Moment(Instant.now(), boot, ticker.read());
  }

  /** On Linux all processes share the monotonic clock. Elsewhere each counts as its own boot. */
  private static UUID bootId() {
    try {
      return UUID.fromString(Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip());
    } catch (IOException | IllegalArgumentException notLinux) {
      return UUID.randomUUID();
    }
  }

  /** The longer time that the clocks give, or null if none of them has gone forward. */
  @Nullable Duration since(Moment earlier) {
    Duration passed = Duration.between(earlier.wall, wall);
    Duration ticked = Duration.ofNanos(ticks - earlier.ticks);
    if (boot.equals(earlier.boot) && ticked.compareTo(passed) > 0) {
      passed = ticked;
    }
    return passed.isNegative() ? null : passed;
  }
}
