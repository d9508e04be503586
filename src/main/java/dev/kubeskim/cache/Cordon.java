package dev.kubeskim.cache;

import java.time.Duration;

/**
 * The versions that a replica of another shape may have served, as far as a fleet has settled that.
 *
 * @param mixed whether such a replica may be serving now
 * @param doubted a watcher from this version or below is told no version that it could resume from
 * @param refused a watcher from this version or below must list again
 * @param since when {@code refused} was set, in the ticker's nanoseconds
 * @param spread how long from then the watches that were open take to end
 */
public record Cordon(boolean mixed, long doubted, long refused, long since, Duration spread) {
  public static final Cordon NONE = new Cordon(false, 0, 0, 0, Duration.ZERO);

  public Cordon with(boolean isMixed, long doubtedUpTo) {
    return new Cordon(isMixed, doubtedUpTo, refused, since, spread);
  }
}
