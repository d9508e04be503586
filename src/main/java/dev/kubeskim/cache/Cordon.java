package dev.kubeskim.cache;

import java.time.Duration;

/**
 * The versions that a replica of another shape may have served, as far as a fleet has settled that.
 *
 * @param doubted a watcher from this version or below is told no version that it could resume from
 * @param refused a watcher from this version or below must list again
 * @param since when {@code refused} was set, in the ticker's nanoseconds
 * @param spread how long from then the watches that were open take to end
 */
public record Cordon(long doubted, long refused, long since, Duration spread) {
  public static final Cordon NONE = new Cordon(0, 0, 0, Duration.ZERO);

  public Cordon doubting(long version) {
    return new Cordon(version, refused, since, spread);
  }
}
