package dev.kubeskim.memory;

/**
 * Tells a cache what has come up before, so that things asked only once cost it nothing. It holds
 * only hashes, and a collision or a race does no harm.
 */
public final class RepeatFilter {
  private final int[] hashes = new int[1024];

  /** Notes the hash, and says whether it was noted lately. */
  public boolean isRepeat(int hash) {
    int slot = Math.floorMod(hash, hashes.length);
    boolean seen = hashes[slot] == hash;
    hashes[slot] = hash;
    return seen;
  }
}
