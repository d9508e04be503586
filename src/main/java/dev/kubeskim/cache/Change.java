package dev.kubeskim.cache;

import org.jspecify.annotations.Nullable;

/**
 * One entry of a change log: a write, or, with neither object, a relist that watchers need not hear
 * of. Under {@code skip-unchanged} such a relist may have brought new versions of objects.
 *
 * @param position the entry's place in its log
 * @param seenUpTo the versions above this one and below {@code version} were never seen, so a watch
 *     cannot start from them. There are such versions only before a relist.
 * @param versionOnly whether the two objects differ in {@code metadata.resourceVersion} alone
 */
public record Change(
    long position,
    long version,
    long seenUpTo,
    @Nullable StoredObject previous,
    @Nullable StoredObject next,
    boolean versionOnly) {

  public boolean isRelist() {
    return previous == null && next == null;
  }

  /** The size of both objects. */
  public int bytes() {
    return (previous == null ? 0 : previous.json().length)
        + (next == null ? 0 : next.json().length);
  }
}
