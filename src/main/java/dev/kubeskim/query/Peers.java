package dev.kubeskim.query;

import dev.kubeskim.cache.Cordon.Company;
import dev.kubeskim.cache.Fence;
import dev.kubeskim.cache.View;
import dev.kubeskim.config.Settings;
import dev.kubeskim.request.Query;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.InstantSource;
import java.util.List;

/**
 * What the other replicas of a fleet mean for a list's pages. Each page may be asked of another,
 * and kubectl gives up at the first 410.
 */
@Singleton
public final class Peers {
  /** The page size of client-go and kubectl. A smaller limit is often meant as the first few. */
  private static final int USUAL_PAGE = 500;

  private final boolean inFleet;

  /** In seconds since the epoch, as a token has its time. */
  private final long startedAt;

  @Inject
  Peers(Settings settings, InstantSource calendar) {
    this(settings.skim().fleet().isPresent(), calendar.instant().getEpochSecond());
  }

  Peers(boolean inFleet, long startedAt) {
    this.startedAt = startedAt;
    this.inFleet = inFleet;
  }

  /**
   * The query to begin a list with. While two shapes are served, ours may be gone before the last
   * page. So the list is sent whole, as the API lets a server do.
   */
  static Query toBeginWith(ReadScope scope, Query asked) {
    boolean isPaged = asked.limit() >= USUAL_PAGE && !asked.limitMeansFirstN();
    return isPaged && fenceOf(scope.only()).company() == Company.MIXED
        ? asked.withoutLimit()
        : asked;
  }

  /**
   * Whether one of them may have a token's shape, which is not ours. A token from after our start
   * shows a new replica before the Leases do.
   */
  boolean mayHaveOtherShape(ResourceScope scope, long version, long issuedAt) {
    Fence fence = fenceOf(scope);
    return (mayExist(fence) || (inFleet && issuedAt > startedAt))
        && !scope.resource().spec().optionalNamespaces()
        && !fence.doubts(version)
        && !fence.holdsBack(version);
  }

  /** Whether one of them may have been at a version that we cannot get back to. */
  boolean mayHaveHad(List<View> views, long version) {
    return mayExist(views.get(0).store().fence())
        && views.stream().noneMatch(view -> view.isOfLostHistory(version));
  }

  private boolean mayExist(Fence fence) {
    return inFleet && fence.company() != Company.NOBODY;
  }

  private static Fence fenceOf(ResourceScope scope) {
    return scope.resource().stores().get(0).fence();
  }
}
