package dev.kubeskim.fleet;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.meta.Verb;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which writes could lose fields, if they were made from an object that some replica served. */
final class Hazards {
  static final Set<Verb> ALL = Set.of(Verb.UPDATE, Verb.PATCH);

  private Hazards() {}

  static Set<Verb> of(CachedResource resource) {
    return ALL.stream()
        .filter(write -> resource.shape().endangers(write) != null)
        .collect(Collectors.toUnmodifiableSet());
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
    unsettled.forEach(key -> add(found, key, earlier.getOrDefault(inAnyVersion(key), Set.of())));
    for (Lease peer : peers) {
      for (String key : peer.stances().keySet()) {
        Stance ours = own.get(key);
        boolean isAlike = ours != null && peer.serves(key, ours.shape());
        add(found, key, peer.hazards().getOrDefault(key, isAlike ? Set.of() : ALL));
      }
    }
    return Map.copyOf(found);
  }

  private static void add(Map<String, Set<Verb>> found, String key, Set<Verb> writes) {
    if (!writes.isEmpty()) {
      found.merge(
          inAnyVersion(key),
          writes,
          (a, b) -> Stream.concat(a.stream(), b.stream()).collect(Collectors.toUnmodifiableSet()));
    }
  }

  /** Whether some other replica would pass on a write that one of ours endangers. */
  static boolean areNewsTo(List<Lease> peers, Map<String, Set<Verb>> own) {
    return peers.stream()
        .anyMatch(
            peer ->
                own.entrySet().stream()
                    .anyMatch(
                        ours ->
                            !peer.hazards()
                                .getOrDefault(ours.getKey(), Set.of())
                                .containsAll(ours.getValue())));
  }

  private static String inAnyVersion(String key) {
    return key.split("/", 2)[0];
  }
}
