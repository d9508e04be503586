package dev.kubeskim.cache;

import static java.util.Comparator.comparingLong;

import java.util.HashSet;
import java.util.Set;

/**
 * The memory that all change logs share. Each log that has entries is sure of an equal part of half
 * of it. Beyond that, the oldest entries go first, whichever log has them. So a busy store gets
 * most of the memory, and cannot push a quiet store's few entries out.
 *
 * <p>Its monitor guards every write to a log. Time is counted in entries appended to any log.
 */
public final class ChangeLogs {
  private final long size;
  private final Set<ChangeLog> inUse = new HashSet<>();
  private long used;
  private long time;

  ChangeLogs(long size) {
    this.size = size;
  }

  public long size() {
    return size;
  }

  public synchronized long used() {
    return used;
  }

  long tick() {
    return ++time;
  }

  /** Counts a change of a log's weight, which the log has already made. */
  void changed(ChangeLog log, long growth) {
    used += growth;
    if (log.entries() > 0) {
      inUse.add(log);
    } else {
      inUse.remove(log);
    }
  }

  /** Drops entries until the rest fit, but never the newest of the log that was just written. */
  void makeRoom(ChangeLog written) {
    while (used > size) {
      long sure = size / 2 / inUse.size();
      ChangeLog loser =
          inUse.stream()
              .filter(log -> log.bytes() > sure && (!log.equals(written) || log.entries() > 1))
              .min(comparingLong(ChangeLog::oldestTime))
              .orElse(null);
      if (loser == null) {
        return;
      }
      // Several at once, so that the logs are not all looked at for every write.
      for (long count = loser.entries() / 32; count >= 0; count--) {
        loser.dropOldest();
      }
    }
  }
}
