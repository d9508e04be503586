package dev.kubeskim.query;

import dev.kubeskim.cache.Cordon.Company;
import dev.kubeskim.cache.Fence;
import dev.kubeskim.cache.View;
import dev.kubeskim.config.Settings;
import dev.kubeskim.request.Query;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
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

  @Inject
  Peers(Settings settings) {
    this(settings.skim().fleet().isPresent());
  }

  Peers(boolean inFleet) {
    this.inFleet = inFleet;
  }

  /**
   * The query to begin a list with. While two shapes are served, ours may be gone before the last
   * page. So the list is sent whole, as the API lets a server do.
   */
  static Query toBeginWith(ResourceScope scope, Query asked) {
    boolean isPaged = asked.limit() >= USUAL_PAGE && !asked.limitMeansFirstN();
    return isPaged && fenceOf(scope).company() == Company.MIXED ? asked.withoutLimit() : asked;
  }

  /** Whether one of them may have the shape of a token of this version, which is not ours. */
  boolean mayHaveOtherShape(ResourceScope scope, long version) {
    Fence fence = fenceOf(scope);
    return mayExist(fence)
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
