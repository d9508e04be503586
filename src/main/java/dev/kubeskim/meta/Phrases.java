package dev.kubeskim.meta;

import java.util.List;
import java.util.Locale;

/** How messages put lists and sizes. */
public final class Phrases {
  private Phrases() {}

  /** Up to so many of the names, and a count of the rest. */
  public static String some(List<String> names, int most) {
    int shown = Math.min(most, names.size());
    return String.join(", ", names.subList(0, shown))
        + (shown == names.size() ? "" : " and " + (names.size() - shown) + " more");
  }

  public static String size(long bytes) {
    if (bytes < 1 << 10) {
      return bytes + " B";
    }
    boolean large = bytes >= 1 << 20;
    return String.format(
        Locale.ROOT, "%.1f %s", bytes / (large ? 0x1p20 : 0x1p10), large ? "MiB" : "KiB");
  }
}
