package dev.kubeskim.encode;

import dev.kubeskim.json.JsonValue;
import java.time.Duration;
import java.time.Instant;

/** The time since a timestamp, as kubectl shows it: two or three digits of precision. */
final class Age {
  private static final long MINUTE = 60;
  private static final long HOUR = 60 * MINUTE;
  private static final long DAY = 24 * HOUR;
  private static final long YEAR = 365 * DAY;

  /** How Go writes a time that was never set. */
  private static final String UNSET = "0001-01-01T00:00:00Z";

  private Age() {}

  static String of(String timestamp, Instant now) {
    if (timestamp.isEmpty() || timestamp.equals(UNSET)) {
      return "<unknown>";
    }
    Instant time = JsonValue.time(timestamp);
    if (time == null || time.isAfter(now.plusSeconds(2))) {
      return "<invalid>";
    }
    long seconds = Math.max(0, Duration.between(time, now).toSeconds());
    if (seconds < 3 * HOUR) {
      return seconds < 2 * MINUTE
          ? seconds + "s"
          : seconds / MINUTE + "m" + rest(seconds < 10 * MINUTE, seconds % MINUTE, "s");
    }
    if (seconds < 2 * DAY) {
      return seconds / HOUR + "h" + rest(seconds < 8 * HOUR, seconds % HOUR / MINUTE, "m");
    }
    if (seconds < 2 * YEAR) {
      return seconds / DAY + "d" + rest(seconds < 8 * DAY, seconds % DAY / HOUR, "h");
    }
    return seconds / YEAR + "y" + rest(seconds < 8 * YEAR, seconds % YEAR / DAY, "d");
  }

  /** The remainder in the next smaller unit, which only short ages show. */
  private static String rest(boolean shown, long amount, String unit) {
    return shown && amount > 0 ? amount + unit : "";
  }
}
