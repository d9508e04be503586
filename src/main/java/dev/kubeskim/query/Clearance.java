package dev.kubeskim.query;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.Snapshot;
import dev.kubeskim.cache.View;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a caller has been found to have the right to list.
 *
 * @param limited the resources of which it may list only some namespaces, or none
 * @param isDue says when a request that stays open must be reviewed again
 */
public record Clearance(Map<CachedResource, Verdicts> limited, BooleanSupplier isDue) {
  /** For a request that needs one right, which is reviewed before any handler sees it. */
  public static final Clearance ALL = new Clearance(Map.of(), () -> false);

  /**
   * The namespaces that were reviewed.
   *
   * @param denied null if no further namespace can come into the request's reach
   */
  public record Verdicts(Set<String> allowed, @Nullable Set<String> denied) {
    private boolean cover(Snapshot snapshot) {
      return denied == null || snapshot.namespaces().allMatch(this::cover);
    }

    private boolean cover(String namespace) {
      return denied == null || denied.contains(namespace) || allowed.contains(namespace);
    }
  }

  /** Null for all. */
  @Nullable Set<String> allowedIn(CachedResource resource) {
    Verdicts verdicts = limited.get(resource);
    return verdicts == null ? null : verdicts.allowed();
  }

  /**
   * Whether every namespace that has objects in the views was reviewed, so that none is omitted.
   */
  public boolean covers(List<View> views) {
    for (View view : views) {
      Verdicts verdicts = limited.get(view.store().resource());
      if (verdicts != null && !verdicts.cover(view.snapshot())) {
        return false;
      }
    }
    return true;
  }

  /** Whether the change is in a namespace that has not been reviewed. */
  public boolean overlooks(View view, Change change) {
    Verdicts verdicts = limited.get(view.store().resource());
    return verdicts != null && !verdicts.cover(change.namespace());
  }

  /** About how much heap it takes beyond a {@link ReadScope}, which has the allowed namespaces. */
  public int bytes() {
    return limited.values().stream()
        .mapToInt(each -> each.denied() == null ? 0 : ReadScope.ENTRY_BYTES * each.denied().size())
        .sum();
  }
}
