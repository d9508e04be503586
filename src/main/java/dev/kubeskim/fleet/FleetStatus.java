package dev.kubeskim.fleet;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.Verb;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What this replica last saw of its fleet.
 *
 * @param replicas how many hold a Lease, itself included; zero until the Leases have been read
 * @param unsettled the resources whose watchers may still hold another shape
 * @param failure why the Leases cannot be read or written; empty if they can
 * @param hazards the writes that the others' trimming endangers, by the resource's qualified name
 * @param announced our own hazards, by resource and version, once the others must know of them
 */
public record FleetStatus(
    int replicas,
    List<String> unsettled,
    String failure,
    Map<String, Set<Verb>> hazards,
    Map<String, Set<Verb>> announced) {
  static final FleetStatus UNKNOWN = new FleetStatus(0, List.of(), "", Map.of(), Map.of());

  /** Whether another replica may serve a shape that this one has not seen. */
  public boolean isInDoubt() {
    return replicas == 0 || !failure.isEmpty();
  }

  /** Whether the others refuse each write that this cache endangers, or there is no telling. */
  public boolean hasAnnounced(CachedResource resource) {
    ResourceType type = resource.type();
    return type == null
        || resource.snapshots().isEmpty()
        || !failure.isEmpty()
        || announced.getOrDefault(Replica.keyOf(type), Set.of()).containsAll(Hazards.of(resource));
  }
}
