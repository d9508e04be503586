package dev.kubeskim.api;

import static dev.kubeskim.api.Api.failure;
import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.ok;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.kubeskim.testbed.Watch;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How an answer says what the cache leaves out, and what lies outside the cache. */
@QuarkusTest
class ScopeTest {
  @Inject Caches caches;
  @Inject FakeClock clock;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          widgets | ''          | bookkeeping,drop
          widgets | fields=spec | bookkeeping,drop,fields
          kept    | ''          | bookkeeping,keep
          scoped  | fields=spec | fields
          scoped  | ''          |
          """)
  void skimTrimmedNamesWhatApplies(String cache, String query, String trimmed) {
    assertThat(ok(get(caches.only(cache).path(), query)).header("Skim-Trimmed")).isEqualTo(trimmed);
  }

  @Test
  void skimScopeHasTheNamespacesAndSelectorsOrIsAbsent() {
    assertThat(ok(get(caches.only("scoped").path())).header("Skim-Scope"))
        .isEqualTo(
            "namespaces=east%2Cwest&labelSelector=team%3Dblue&fieldSelector=metadata.name%21%3Dhidden");
    assertThat(ok(get(caches.only("widgets").path())).header("Skim-Scope")).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "/apis/example.org/v1/others, skim.resources.NAME.resource",
    "/apis/example.org/v2/gizmos, skim.resources.NAME.resource",
    "/api/v1/namespaces/east/secrets/a, skim.resources.NAME.resource",
    "/apis/example.org/v1/namespaces/east/gizmos/a/status, skim.resources.scoped.resource",
    "/apis/example.org/v1/namespaces/north/gizmos, skim.resources.scoped.namespaces",
    "/apis/example.org/v1/namespaces/north/gizmos/a, skim.resources.scoped.namespaces"
  })
  void whatIsNotCachedGets403AndTheSettingIsNamed(String path, String setting) {
    caches.only("scoped");

    assertThat(failure(403, get(path))).contains(setting);
  }

  @Test
  void aMissingObjectGets404AndAnyUpstreamSelectorIsNamed() {
    assertThat(failure(404, get(caches.only("widgets").object("a"))))
        .isEqualTo("widgets.example.com \"a\" not found");
    assertThat(failure(404, get(caches.only("scoped").object("east/a"))))
        .contains("team=blue", "metadata.name!=hidden");
  }

  @Test
  void aListAcrossNamespacesHasTheLowestVersionAndTheHighestStaleness() {
    Feed scoped = caches.only("scoped");
    long lowest = scoped.put("west/a", "{}");
    long highest = scoped.put("east/b", "{}");
    clock.passSeconds(7);
    scoped.store("east").sync().confirm(Duration.ZERO);

    get(scoped.path())
        .then()
        .header("Skim-Staleness", "7")
        .body("items.metadata.name", contains("b", "a"))
        .body("metadata.resourceVersion", equalTo("" + lowest));
    get(scoped.path("east"))
        .then()
        .header("Skim-Staleness", "0")
        .body("metadata.resourceVersion", equalTo("" + highest));
  }

  @Test
  void severalNamespacesAreWatchedOneByOne() {
    Feed scoped = caches.only("scoped");

    assertThat(failure(400, get(scoped.path(), "watch=true")))
        .contains("watch each namespace", "skim.resources.scoped.namespace-selector");
    try (Watch west = streaming().watch(scoped.path("west"))) {
      scoped.put("east/a", "{}");
      scoped.put("west/b", "{}");

      west.await("ADDED b");
      assertThat(west.summaries()).containsExactly("ADDED b");
    }
  }
}
