package dev.kubeskim.cache;

import org.jspecify.annotations.Nullable;

/**
 * One entry of a change log: a write, or a part of the {@link Difference} that a relist found. An
 * entry with neither object ends each relist, also one that watchers need not hear of. Under {@code
 * skip-unchanged} a relist may have brought new versions of objects that have no entry.
 *
 * @param position the entry's place in its log
 * @param from the store's version before the write or the relist
 * @param version the store's version after it
 * @param versionOnly whether the two objects differ in {@code metadata.resourceVersion} alone
 * @param relisted whether a relist found this, so that the versions in between were never seen
 */
public record Change(
    long position,
    long from,
    long version,
    @Nullable StoredObject previous,
    @Nullable StoredObject next,
    boolean versionOnly,
    boolean relisted) {

  /** That of its object, or empty if it has none. */
  public String namespace() {
    return next != null ? next.namespace() : previous != null ? previous.namespace() : "";
  }

  public boolean endsRelist() {
    return previous == null && next == null;
  }

  /**
   * The lowest version whose holder is sure to have had this change. Another kube-skim sends
   * changes at the version that we are already at, and a client may have been told that before.
   */
  long knownAt() {
    return from == version ? version + 1 : version;
  }

  /** The size of both objects. */
  public int bytes() {
    return (previous == null ? 0 : previous.json().length)
        + (next == null ? 0 : next.json().length);
  }
}
