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
    List<ResourceSpec> resources,
    MemoryBudget memory,
    boolean authenticates,
    String host,
    boolean onLoopback,
    Duration shutdownDelay,
    Duration shutdownTimeout) {}
