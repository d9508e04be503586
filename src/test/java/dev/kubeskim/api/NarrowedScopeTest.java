package dev.kubeskim.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.query.Clearance;
import dev.kubeskim.query.ReadScope;
import dev.kubeskim.query.ResourceFinder;
import dev.kubeskim.request.RequestInfo;
import dev.kubeskim.request.RequestParser;
import dev.kubeskim.request.ResourcePath;
import io.quarkus.test.junit.QuarkusTest;
import io.vertx.core.http.HttpMethod;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What a scope that {@code allowedOnly} has narrowed tells of its caches. */
@QuarkusTest
class NarrowedScopeTest {
  private static final String SECRET = "it holds 7 objects of others";

  @Inject Caches caches;
  @Inject Catalog catalog;

  @Test
  void aFailureIsToldWithoutItsReason() {
    Feed widgets = caches.only("widgets");
    widgets.store().drop(SyncState.FAILED, SECRET);

    assertThatThrownBy(scope(widgets, "east")::views)
        .hasMessageContaining("widgets.example.com has failed")
        .hasMessageNotContaining(SECRET);
  }

  @Test
  void soIsThatOfAResourceThatIsNotServedYet() {
    Feed widgets = caches.onlyUnsynced("widgets");
    widgets.store().sync().fail(SyncState.SYNCING, SECRET);
    ResourcePath path = info(widgets).path();

    assertThatThrownBy(() -> ResourceFinder.find(catalog, path, true)).hasMessageContaining(SECRET);
    assertThatThrownBy(() -> ResourceFinder.find(catalog, path, false))
        .hasMessageContaining("syncing")
        .hasMessageNotContaining(SECRET);
  }

  @Test
  void anotherNamespacesFailureIsNoneOfItsBusiness() {
    Feed scoped = caches.only("scoped");
    scoped.store("west").drop(SyncState.FAILED, SECRET);

    assertThat(scope(scoped, "east").views()).containsExactly(scoped.store("east").view());
  }

  @Test
  void onlyItsOwnOptionalNamespacesAreSaidToBeLeftOut() {
    Feed tenants = caches.only("tenants");
    tenants.store("west").drop(SyncState.FAILED, SECRET);

    assertThat(scope(tenants, "east").only().attendance().leftOut()).isEmpty();
    assertThat(scope(tenants, "east", "west").only().absences())
        .startsWith("namespace west is left out")
        .doesNotContain(SECRET);
    assertThatThrownBy(scope(tenants, "west")::views).hasMessageContaining("has failed");
  }

  private ReadScope scope(Feed feed, String... allowed) {
    CachedResource resource = feed.store("east").resource();
    Clearance clearance =
        new Clearance(Map.of(resource, new Clearance.Verdicts(Set.of(allowed), null)), () -> false);
    return ReadScope.of(List.of(resource), info(feed), clearance);
  }

  private static RequestInfo info(Feed feed) {
    return RequestParser.parse(HttpMethod.GET, feed.path(), "", null).info();
  }
}
