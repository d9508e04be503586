package dev.kubeskim.fleet;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.Verb;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What this replica last saw of its fleet. {@link Hazards} says what those are.
 *
 * @param replicas how many hold a Lease, itself included; zero until the Leases have been read
 * @param unsettled the resources whose watchers may still hold another shape
 * @param failure why the Leases cannot be read or written; empty if they can
 * @param hazards those of the other replicas, by the resource's qualified name
 * @param writers what each of the others that forward writes says that it refuses
 */
public record FleetStatus(
    int replicas,
    List<String> unsettled,
    String failure,
    Map<String, Set<Verb>> hazards,
    Set<Map<String, Set<Verb>>> writers) {

  /** Whether no other replica would forward a write that this cache's trimming endangers. */
  public boolean mayServe(CachedResource resource) {
    ResourceType type = resource.type();
    if (type == null
        || writers.isEmpty()
        || resource.stores().stream().allMatch(store -> store.view() == null)) {
      return true;
    }
    Set<Verb> endangered = Hazards.of(resource);
    return endangered.isEmpty()
        || writers.stream()
            .allMatch(
                known ->
                    known.getOrDefault(type.qualifiedName(), Set.of()).containsAll(endangered));
  }
}
