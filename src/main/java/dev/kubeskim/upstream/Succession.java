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
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Decides which cache a new one is to replace, and when. */
final class Succession {
  /** Two watches of a busy resource may never be seen level, so the wait for that has an end. */
  private static final Duration LEVEL_WITHIN = Duration.ofSeconds(3);

  /** The surest match goes first: the same version, another version, and then a bare name. */
  private static final List<BiPredicate<ResourceSpec, CachedResource>> MATCHES =
      List.of(
          (next, old) -> hasGroup(next) && mayMean(next, old),
          (next, old) -> hasGroup(next) && mayMeanAnotherVersion(next, old),
          Succession::mayMean,
          Succession::mayMeanAnotherVersion);

  final Catalog.Rebuild rebuild;

  private final Ticker clock;
  private @Nullable Long syncedAt;

  Succession(CachedResource predecessor, CachedResource successor, Ticker clock) {
    this.rebuild = new Catalog.Rebuild(predecessor, successor);
    this.clock = clock;
  }

  /** For each incoming resource, the outgoing one that serves what it stands for, if any does. */
  static Map<CachedResource, CachedResource> predecessorsOf(
      List<CachedResource> incoming, Collection<CachedResource> outgoing) {
    Map<CachedResource, CachedResource> predecessors = new LinkedHashMap<>();
    Set<CachedResource> left = new LinkedHashSet<>(outgoing);
    for (BiPredicate<ResourceSpec, CachedResource> match : MATCHES) {
      for (CachedResource next : incoming) {
        if (!predecessors.containsKey(next)) {
          left.stream()
              .filter(old -> match.test(next.spec(), old))
              .min(comparing(old -> !old.spec().name().equals(next.spec().name())))
              .ifPresent(old -> predecessors.put(next, old));
          left.remove(predecessors.get(next));
        }
      }
    }
    return predecessors;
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

  private static boolean hasGroup(ResourceSpec spec) {
    return !spec.resource().fitsAnyGroup();
  }

  private static boolean mayMean(ResourceSpec next, CachedResource old) {
    ResourceType type = old.type();
    return type != null && ApiResource.of(type).answersTo(next.resource());
  }

  /** Any word can be a version, so it must look like one unless the two have the same NAME. */
  private static boolean mayMeanAnotherVersion(ResourceSpec next, CachedResource old) {
    ResourceType type = old.type();
    if (type == null) {
      return false;
    }
    ResourceName name = next.resource();
    ResourceName.Reading asVersion = name.readings().get(0);
    ApiResource served = ApiResource.of(type);
    return served.answersInAnyVersionTo(name)
        || (next.name().equals(old.spec().name())
            && served.answersTo(new ResourceName(name.name(), asVersion.group())));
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
