package dev.kubeskim.cache;

/**
 * A store at one moment: a snapshot, and the position in the change log that follows it.
 *
 * @param log replaced by another when a relist finds other content
 * @param churn a running total of the bytes that writes have stopped sharing with earlier views
 */
public record View(
    Store store,
    ResourceType type,
    Snapshot snapshot,
    long version,
    ChangeLog log,
    long position,
    long churn) {

  /** The position of the first change above a version that this view has reached, or GONE. */
  public long positionAfter(long reached) {
    return log.positionAfter(reached, position);
  }
}
