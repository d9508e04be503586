package dev.kubeskim.encode;

import dev.kubeskim.json.JsonValue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The time since a timestamp, as kubectl shows it: two or three digits of precision. */
final class Age {
  private static final long MINUTE = 60;
  private static final long HOUR = 60 * MINUTE;
  private static final long DAY = 24 * HOUR;
  private static final long YEAR = 365 * DAY;

  /** How Go writes a time that was never set. */
  private static final String UNSET = "0001-01-01T00:00:00Z";

  private record Unit(long seconds, String suffix) {}

  /** Ages below a limit are written in one unit, and perhaps the remainder in a smaller one. */
  private record Range(long below, Unit unit, @Nullable Unit remainder) {}

  private static final Unit SECONDS = new Unit(1, "s");
  private static final Unit MINUTES = new Unit(MINUTE, "m");
  private static final Unit HOURS = new Unit(HOUR, "h");
  private static final Unit DAYS = new Unit(DAY, "d");
  private static final Unit YEARS = new Unit(YEAR, "y");
  private static final List<Range> RANGES =
      List.of(
          new Range(2 * MINUTE, SECONDS, null),
          new Range(10 * MINUTE, MINUTES, SECONDS),
          new Range(3 * HOUR, MINUTES, null),
          new Range(8 * HOUR, HOURS, MINUTES),
          new Range(2 * DAY, HOURS, null),
          new Range(8 * DAY, DAYS, HOURS),
          new Range(2 * YEAR, DAYS, null),
          new Range(8 * YEAR, YEARS, DAYS),
          new Range(Long.MAX_VALUE, YEARS, null));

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
    Range range = RANGES.stream().filter(each -> seconds < each.below()).findFirst().orElseThrow();
    String age = seconds / range.unit().seconds() + range.unit().suffix();
    Unit smaller = range.remainder();
    long remainder = smaller == null ? 0 : seconds % range.unit().seconds() / smaller.seconds();
    return smaller == null || remainder == 0 ? age : age + remainder + smaller.suffix();
  }
}
