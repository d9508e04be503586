package dev.kubeskim.upstream;

import static java.util.Comparator.comparing;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ApiResource;
import dev.kubeskim.meta.ResourceName;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which cache a new one is to replace, and when. */
final class Succession {
  /** Two watches of a busy resource may never be seen level, so the wait for that has an end. */
  private static final Duration LEVEL_WITHIN = Duration.ofSeconds(3);

  final Catalog.Rebuild rebuild;

  private final Ticker clock;
  private @Nullable Long syncedAt;

  Succession(CachedResource predecessor, CachedResource successor, Ticker clock) {
    this.rebuild = new Catalog.Rebuild(predecessor, successor);
    this.clock = clock;
  }

  /** The one of the outgoing resources that serves what the spec stands for, in any version. */
  static @Nullable CachedResource predecessorOf(
      ResourceSpec spec, Collection<CachedResource> outgoing) {
    return outgoing.stream()
        .filter(old -> mayMean(spec.resource(), old.type()))
        .min(comparing(old -> !old.spec().name().equals(spec.name())))
        .orElse(null);
  }

  /**
   * Whether the old cache can be served while the new one is filled.
   *
   * @param names those of all that are wanted. No two resources may be served under one.
   */
  static boolean canStandIn(CachedResource old, ResourceSpec next, Set<String> names) {
    String name = old.spec().name();
    return !old.snapshots().isEmpty() && (name.equals(next.name()) || !names.contains(name));
  }

  private static boolean mayMean(ResourceName name, @Nullable ResourceType type) {
    return type != null
        && ApiResource.of(type).answersTo(new ResourceName(name.name(), ""))
        && name.readings().stream()
            .anyMatch(as -> as.anyGroup() || as.group().equals(type.group()));
  }

  /** Whether readers would lose nothing by the swap. */
  boolean isDue() {
    CachedResource successor = rebuild.successor();
    if (rebuild.predecessor().snapshots().isEmpty()) {
      return true;
    }
    if (!successor.isReady(false) || successor.status().staleness() == null) {
      return false;
    }
    long since = syncedAt != null ? syncedAt : clock.read();
    syncedAt = since;
    return successor.stores().stream().allMatch(this::isLevel)
        || clock.read() - since >= LEVEL_WITHIN.toNanos();
  }

  private boolean isLevel(Store store) {
    return rebuild.predecessor().storesOverlapping(store).stream()
        .allMatch(
            old -> {
              View theirs = old.view();
              View ours = store.view();
              return theirs == null || ours == null || ours.version() >= theirs.version();
            });
  }
}
