package dev.kubeskim.cache;

import java.util.ArrayList;
import java.util.List;

/** Finds the configured paths that are likely typos. The resources of one entry share its paths. */
public final class Typos {
  private Typos() {}

  /**
   * The paths that no object of the resource's entry has had. Only the entry's first resource with
   * objects reports them, and not while another is still syncing.
   */
  public static List<Transform.SettingPath> of(CachedResource resource, Catalog catalog) {
    List<Transform.SettingPath> paths = new ArrayList<>(resource.unmatchedPaths());
    boolean isEarlier = true;
    for (CachedResource other : catalog.resources()) {
      if (paths.isEmpty()) {
        break;
      }
      if (other.equals(resource)) {
        isEarlier = false;
      } else if (other.spec().entry().equals(resource.spec().entry())) {
        if (other.status().state() == SyncState.SYNCING
            || (isEarlier && other.sum(Snapshot::size) > 0)) {
          return List.of();
        }
        paths.retainAll(other.transform().unseen());
      }
    }
    return paths;
  }
}
