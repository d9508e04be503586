package dev.kubeskim.cache;

import static java.util.stream.Collectors.groupingBy;

import jakarta.inject.Singleton;
import java.util.List;

/**
 * What a start waits for. A resource that is named outright must have synced. A wildcard must have
 * an answer from discovery, and each of its members must have synced or failed, but not all failed.
 * So one broken CRD cannot keep every new pod out of service, and missing rights still do.
 */
@Singleton
public final class Readiness {
  /** A member that has failed so often is no longer waited for, whatever the reason. */
  private static final int TRIES = 3;

  private final Catalog catalog;
  private volatile boolean wasReady;

  public Readiness(Catalog catalog) {
    this.catalog = catalog;
  }

  /**
   * Once this has been true, no wildcard's member makes it false.
   *
   * @param servesInOutage false if no caller can be admitted without the apiserver
   */
  public synchronized boolean isReady(boolean servesInOutage) {
    Catalog.Edition now = catalog.edition();
    Membership membership = now.membership();
    List<CachedResource> awaited =
        now.resources().stream().filter(CachedResource::isAwaited).toList();
    List<CachedResource> members = awaited.stream().filter(membership::has).toList();
    boolean ready =
        membership.awaited().isEmpty()
            && awaited.stream()
                .allMatch(each -> each.isReady(servesInOutage) || isGivenUp(each, membership))
            && members.stream().collect(groupingBy(each -> each.spec().entry())).values().stream()
                .allMatch(ofEntry -> ofEntry.stream().anyMatch(one -> one.isReady(servesInOutage)));
    if (ready) {
      wasReady = true;
      members.forEach(CachedResource::excuse);
      now.rebuilds().forEach(rebuild -> rebuild.successor().excuse());
    }
    return ready;
  }

  /** Runs a change of the catalog, during which the process does not turn ready. */
  public synchronized void change(Change change) {
    change.make(wasReady);
  }

  /** A change of the catalog. What it adds to a process that has been ready is not waited for. */
  public interface Change {
    void make(boolean wasReady);
  }

  /** Whether this is a member that has had its chance. */
  public static boolean isGivenUp(CachedResource resource, Membership membership) {
    if (!membership.has(resource)) {
      return false;
    }
    SyncState state = resource.status().state();
    return state == SyncState.FAILED
        || state == SyncState.ABSENT
        || resource.counters().errors.sum() >= (long) TRIES * resource.stores().size();
  }
}
