package dev.kubeskim.cache;

import java.time.Duration;

/**
 * The versions that a replica of another shape may have served, as far as a fleet has settled that.
 *
 * @param company who else serves the resource now
 * @param doubted a watcher from this version or below is told no version that it could resume from
 * @param refused a watcher from this version or below must list again
 * @param since when {@code refused} was set, in the ticker's nanoseconds
 * @param spread how long from then the watches that were open take to end
 */
public record Cordon(Company company, long doubted, long refused, long since, Duration spread) {
  public static final Cordon NONE = new Cordon(Company.ALIKE, 0, 0, 0, Duration.ZERO);

  /** The other replicas at our address, as their Leases have shown them. */
  public enum Company {
    NOBODY,
    /** There may be others, and none is known to have another shape. */
    ALIKE,
    /** Another shape may be among them. */
    MIXED
  }

  public Cordon with(Company present, long doubtedUpTo) {
    return new Cordon(present, doubtedUpTo, refused, since, spread);
  }
}
