package dev.kubeskim.encode;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The time since a timestamp, as kubectl shows it: two or three digits of precision.
 *
 * @param time null if the timestamp is not valid
 */
record Age(@Nullable Instant time) {
  private static final long MINUTE = 60;
  private static final long HOUR = 60 * MINUTE;
  private static final long DAY = 24 * HOUR;
  private static final long YEAR = 365 * DAY;

  /** Go counts a duration in 64 bits of nanoseconds, so no age is over 292 years. */
  private static final long LONGEST = Duration.ofNanos(Long.MAX_VALUE).toSeconds();

  /** Go's value for a time that was never set. */
  private static final Instant UNSET = Instant.parse("0001-01-01T00:00:00Z");

  /** What Go takes for RFC 3339, which is in places more than Java does and in places less. */
  private static final Pattern TIME =
      Pattern.compile(
          "(\\d{4})-(\\d\\d)-(\\d\\d)T(\\d\\d?):(\\d\\d):(\\d\\d)(?:[.,](\\d{1,9})\\d*+)?"
              + "(?:Z|([+-])([01]\\d|2[0-4]):([0-5]\\d|60))");

  static Age since(String timestamp) {
    return new Age(timestamp.isEmpty() || timestamp.equals("null") ? UNSET : parse(timestamp));
  }

  String at(Instant now) {
    if (time == null || !time.isBefore(now.plusSeconds(2))) {
      return "<invalid>";
    }
    if (time.equals(UNSET)) {
      return "<unknown>";
    }
    long seconds = Math.min(Math.max(0, time.until(now, ChronoUnit.SECONDS)), LONGEST);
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

  private static @Nullable Instant parse(String timestamp) {
    Matcher time = TIME.matcher(timestamp);
    if (!time.matches()) {
      return null;
    }
    IntUnaryOperator part = group -> Integer.parseInt(requireNonNullElse(time.group(group), "0"));
    String nanos = (requireNonNullElse(time.group(7), "") + "000000000").substring(0, 9);
    long offset = part.applyAsInt(9) * HOUR + part.applyAsInt(10) * MINUTE;
    try {
      return LocalDate.of(part.applyAsInt(1), part.applyAsInt(2), part.applyAsInt(3))
          .atTime(
              part.applyAsInt(4), part.applyAsInt(5), part.applyAsInt(6), Integer.parseInt(nanos))
          .toInstant(ZoneOffset.UTC)
          .minusSeconds("-".equals(time.group(8)) ? -offset : offset);
    } catch (DateTimeException e) {
      return null;
    }
  }

  /** The remainder in the next smaller unit, which only short ages show. */
  private static String rest(boolean shown, long amount, String unit) {
    return shown && amount > 0 ? amount + unit : "";
  }
}
