package dev.kubeskim.fleet;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Checkpoint;
import dev.kubeskim.cache.View;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Passes checkpoints between the stores and the Leases. A resource with several {@code namespaces}
 * has none, since a Lease has no room for one of each store.
 */
final class Checkpoints {
  private Checkpoints() {}

  static Map<String, Checkpoint> of(Map<String, CachedResource> served) {
    Map<String, Checkpoint> checkpoints = new HashMap<>();
    served.forEach(
        (key, resource) -> {
          View view = onlyView(resource);
          Checkpoint checkpoint = view == null ? null : Checkpoint.of(view);
          if (checkpoint != null) {
            checkpoints.put(key, checkpoint);
          }
        });
    return checkpoints;
  }

  static void learn(String key, CachedResource resource, List<Lease> peers) {
    View view = onlyView(resource);
    if (view != null) {
      String shape = Agreement.shapeOf(resource);
      List<Checkpoint> theirs =
          peers.stream()
              .filter(peer -> peer.serves(key, shape))
              .map(peer -> peer.checkpoints().get(key))
              .filter(Objects::nonNull)
              .toList();
      view.store().aliases().learn(view, theirs);
    }
  }

  private static @Nullable View onlyView(CachedResource resource) {
    return resource.stores().size() == 1 ? resource.stores().get(0).view() : null;
  }
}
