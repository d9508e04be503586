package dev.kubeskim.query;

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

  private final boolean exist;

  @Inject
  Peers(Settings settings) {
    this(settings.skim().fleet().isPresent());
  }

  Peers(boolean exist) {
    this.exist = exist;
  }

  /**
   * The query to begin a list with. While two shapes are served, ours may be gone before the last
   * page. So the list is sent whole, as the API lets a server do.
   */
  static Query toBeginWith(ResourceScope scope, Query asked) {
    return asked.limit() >= USUAL_PAGE && !asked.limitMeansFirstN() && fenceOf(scope).isMixed()
        ? asked.withoutLimit()
        : asked;
  }

  /** Whether one of them may have the shape of a token of this version, which is not ours. */
  boolean mayHaveOtherShape(ResourceScope scope, long version) {
    Fence fence = fenceOf(scope);
    return exist
        && !scope.resource().spec().optionalNamespaces()
        && !fence.doubts(version)
        && !fence.holdsBack(version);
  }

  /** Whether one of them may still have a page from before our change logs began. */
  boolean mayHaveEarlierPage(List<View> views, ContinueToken token) {
    return exist && views.stream().anyMatch(view -> hasJustBegunAfter(view, token.reached()));
  }

  private static boolean hasJustBegunAfter(View view, long version) {
    return view.store().logAge().compareTo(RetainedViews.LIFETIME) < 0
        && view.log().beganAfter(version)
        && !view.isOfLostHistory(version);
  }

  private static Fence fenceOf(ResourceScope scope) {
    return scope.resource().stores().get(0).fence();
  }
}
