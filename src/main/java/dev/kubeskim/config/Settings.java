package dev.kubeskim.config;

import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.memory.MemoryBudget;
import java.time.Duration;
import java.util.List;

/**
 * The checked settings, and what follows from them.
 *
 * @param authenticates false if everybody who can connect may read
 * @param onLoopback whether the API listens on a loopback address
 */
public record Settings(
    SkimConfig skim,
    List<ResourceEntry> entries,
    MemoryBudget memory,
    boolean authenticates,
    String host,
    boolean onLoopback,
    Duration shutdownDelay,
    Duration shutdownTimeout) {

  /** The resources that are named outright. {@link Members} has those of the wildcards. */
  public List<ResourceSpec> resources() {
    return ResourceEntry.namedIn(entries);
  }

  public boolean forwards() {
    return skim.forward() != Forwarding.NONE;
  }

  public boolean hasWildcards() {
    return entries.stream().anyMatch(ResourceEntry::hasWildcards);
  }
}
