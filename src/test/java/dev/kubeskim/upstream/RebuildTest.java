package dev.kubeskim.upstream;

import static dev.kubeskim.api.Api.streaming;
import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.api.Caches;
import dev.kubeskim.api.FakeClock;
import dev.kubeskim.api.Feed;
import dev.kubeskim.api.SilentSources;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.config.Variables;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Watch;
import io.quarkus.test.common.http.TestHTTPResource;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cache whose settings have changed is built aside. It begins with two narrow objects. */
@QuarkusTest
class RebuildTest {
  private static final String NARROW = "w.resource=widgets.example.com;w.keep=spec.size";
  private static final String WIDE = "w.resource=widgets.example.com;w.keep=spec";
  private static final String BODY = "{'spec': {'size': 1, 'colour': 'red'}}";

  @Inject Caches caches;
  @Inject SilentSources sources;
  @Inject FakeClock clock;

  @TestHTTPResource(value = "/", management = true)
  URL management;

  private Feed old;
  private Http api;

  @BeforeEach
  void fill() {
    api = streaming();
    caches.reconcile(List.of());
    configure(NARROW);
    old = filled(caches.feed("w"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        WIDE,
        "renamed.resource=widgets.example.com",
        "w.resource=Widgets.v1.example.com",
        "w.resource=widgets.example.com,nodes"
      })
  void theOldShapeIsServedUntilTheNewOneHasSyncedAndThenNothingOfItIs(String settings) {
    for (int i = 0; i < 3; i++) {
      api.get(old.path()).ok();
    }
    String token = api.get(old.path(), "limit", "1").json().at("/metadata/continue").asText();
    CompletableFuture<Reply> held =
        api.withHeader("If-None-Match", api.get(old.path()).header("ETag"))
            .getAsync(old.path(), "waitSeconds", "60");
    old.awaitHeldRequest();
    try (Watch watch = api.watch(old.path())) {
      watch.await("ADDED b");

      configure(settings);
      assertThat(api.get(old.path()).ok().text()).contains("size").doesNotContain("red");
      swapIn(filled(caches.successor()));

      assertThat(api.get(old.path()).ok().text()).contains("red");
      assertThat(held.join().ok().items()).allMatch(item -> item.toString().contains("red"));
      api.get(old.path(), "limit", "1", "continue", token).failure(410);
      watch.awaitEnd();
      assertThat(watch.summaries()).containsExactly("ADDED a", "ADDED b", "ERROR 410");
    }
  }

  @Test
  void aWatchFromAVersionOfBothShapesGetsNoEventAndDoesNotLoop() {
    String both = api.get(old.path()).version();
    configure(WIDE);
    Feed next = swapIn(filled(caches.successor()));
    assertThat(api.get(old.path()).version()).isEqualTo(both);

    try (Watch resumed = api.watch(old.path(), "resourceVersion", both);
        Watch fresh = api.watch(old.path())) {
      fresh.await("ADDED b");
      assertThat(resumed.isOpen()).isTrue();
      long later = next.put("c", BODY);

      resumed.awaitEnd();
      assertThat(resumed.summaries()).containsExactly("ERROR 410");
      fresh.await("ADDED c");
      next.put("d", BODY);
      try (Watch again = api.watch(old.path(), "resourceVersion", "" + later)) {
        again.await("ADDED d");
      }
    }
  }

  @Test
  void aCacheThatTrailsIsSwappedInAfterAWhileAndResumesNothingThatTheOldOneServed() {
    configure(WIDE);
    long served = old.put("c", BODY);
    Feed next = filled(caches.successor());
    eventually(
        () -> {
          clock.passSeconds(1);
          assertThat(caches.catalog().edition().rebuilds()).isEmpty();
        });
    next.put("c", BODY);
    next.put("d", BODY);

    try (Watch resumed = api.watch(old.path(), "resourceVersion", "" + served)) {
      resumed.awaitEnd();
      assertThat(resumed.summaries()).containsExactly("ERROR 410");
    }
  }

  @Test
  void theVersionsOfTheOldShapeAreForgottenWhenEtcdGoesBack() {
    configure(WIDE);
    Feed next = swapIn(filled(caches.successor()));
    next.restore(50);

    try (Watch watch = api.watch(old.path(), "resourceVersion", "50")) {
      next.put("c", BODY);
      watch.await("ADDED c");
    }
  }

  @Test
  void aRebuildThatFailsIsShownAndCanBeTakenBack() {
    try (Watch watch = api.watch(old.path())) {
      configure(WIDE);
      caches.successor().store().sync().fail(SyncState.FAILED, "answered 403");
      Http ops = Http.at("http://127.0.0.1:" + management.getPort());
      assertThat(
              ops.get(management.getPath().replaceAll("/$", "") + "/status.json")
                  .json()
                  .at("/notices/0")
                  .asText())
          .isEqualTo("w: the old cache is served; the new one is failed: answered 403");

      configure(NARROW);

      eventually(() -> assertThat(sources.openStores()).containsExactly(old.store()));
      old.put("c", BODY);
      watch.await("ADDED c");
    }
  }

  @Test
  void anOldCacheThatHasNothingLeftToServeIsNotWaitedOn() {
    configure(WIDE);
    Feed next = caches.successor();

    old.store().drop(SyncState.ABSENT, "its CRD is gone");

    swapIn(next);
  }

  @Test
  void noTwoResourcesAreServedUnderOneName() {
    configure("w.resource=nodes;x.resource=widgets.example.com");

    assertThat(caches.catalog().resources()).map(r -> r.spec().name()).containsExactly("w", "x");
    assertThat(caches.feed("x").store().fence().holdsBack(old.version())).isTrue();
  }

  @Test
  void ofTwoVersionsTheOneThatWasServedIsBuiltAside() {
    configure("w.resource=widgets.v2.example.com,widgets.v1.example.com");

    assertThat(caches.successor().store()).hasToString("w/widgets.v1.example.com");
  }

  @Test
  void aNameWithNoGroupYieldsTheOldCacheToOneThatSurelyMeansIt() {
    configure("a.resource=widgets");

    configure("a.resource=widgets;" + WIDE);

    assertThat(caches.successor().store()).hasToString("w");
    assertThat(caches.feed("a").store().fence().holdsBack(old.version())).isFalse();
  }

  @Test
  void aNamesakeInAGroupBelowKeepsNoRemovedResourceServed() {
    configure("x.resource=widgets.parts.example.com");

    api.get(old.path()).failure(403);
  }

  private void configure(String lines) {
    caches.reconcile(Variables.ofEntries(Path.of("src"), lines).resources());
  }

  private static Feed filled(Feed feed) {
    feed.sync().put("a", BODY);
    feed.put("b", BODY);
    return feed;
  }

  private Feed swapIn(Feed next) {
    CachedResource resource = next.store().resource();
    eventually(() -> assertThat(caches.catalog().resources()).contains(resource));
    return next;
  }
}
