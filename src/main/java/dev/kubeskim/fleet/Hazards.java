package dev.kubeskim.fleet;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.meta.Verb;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A cache's hazards are the writes that could lose fields, if they were made from an object that it
 * served: none, updates, or updates and patches.
 */
final class Hazards {
  static final Set<Verb> ALL = Set.of(Verb.UPDATE, Verb.PATCH);

  private Hazards() {}

  static Set<Verb> of(CachedResource resource) {
    if (resource.shape().endangers(Verb.PATCH) != null) {
      return ALL;
    }
    return resource.shape().endangers(Verb.UPDATE) != null ? Set.of(Verb.UPDATE) : Set.of();
  }

  /**
   * Those of the other replicas, by the resource's name in any version.
   *
   * @param own our stances. An earlier release tells no hazards, but may have our shape.
   * @param earlier what this gave the last time. It holds on for the resources that are {@code
   *     unsettled}, whose watchers may have objects of a replica that has gone.
   */
  static Map<String, Set<Verb>> of(
      List<Lease> peers,
      Map<String, Stance> own,
      Map<String, Set<Verb>> earlier,
      List<String> unsettled) {
    Map<String, Set<Verb>> found = new HashMap<>();
    unsettled.forEach(
        key -> add(found, inAnyVersion(key), earlier.getOrDefault(inAnyVersion(key), Set.of())));
    for (Lease peer : peers) {
      for (String key : peer.stances().keySet()) {
        Stance ours = own.get(key);
        boolean isAlike = ours != null && peer.serves(key, ours.shape());
        add(found, inAnyVersion(key), peer.hazards().getOrDefault(key, isAlike ? Set.of() : ALL));
      }
    }
    return Map.copyOf(found);
  }

  /** What a replica with these caches refuses, once it knows the hazards of the others. */
  static Map<String, Set<Verb>> refusedWith(
      List<CachedResource> own, Map<String, Set<Verb>> ofPeers) {
    Map<String, Set<Verb>> refused = new HashMap<>(ofPeers);
    for (CachedResource resource : own) {
      ResourceType type = resource.type();
      if (type != null) {
        add(refused, type.qualifiedName(), of(resource));
      }
    }
    return refused;
  }

  static List<String> names(Set<Verb> writes) {
    return writes.stream().map(Verb::toString).sorted().toList();
  }

  static Set<Verb> parse(JsonValue names) {
    List<String> named = names.texts();
    return ALL.stream()
        .filter(write -> named.contains(write.toString()))
        .collect(Collectors.toUnmodifiableSet());
  }

  private static void add(Map<String, Set<Verb>> found, String key, Set<Verb> writes) {
    if (!writes.isEmpty()) {
      found.merge(key, writes, (a, b) -> a.containsAll(b) ? a : b);
    }
  }

  private static String inAnyVersion(String key) {
    return key.split("/", 2)[0];
  }
}
