package dev.kubeskim.api;

import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.query.Clearance;
import dev.kubeskim.query.Cost;
import dev.kubeskim.query.QueryEngine;
import dev.kubeskim.query.ReadScope;
import dev.kubeskim.request.ApiRequest;
import dev.kubeskim.request.RequestParser;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import io.vertx.core.http.HttpMethod;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What earlier queries have left in columns changes no answer. */
@QuarkusTest
class KeptValuesTest {
  private static final List<Object> VALUES =
      List.of(
          1,
          2,
          2.5,
          "2",
          "500m",
          "",
          "a",
          "2020-01-01T00:00:00Z",
          "x".repeat(70) + "a",
          "x".repeat(70) + "b",
          List.of(3, 1),
          Map.of());
  private static final List<String> SELECTORS =
      List.of("", "labelSelector=tier in (0,1)&", "fieldSelector=spec.b!=a&");
  private static final List<String> ORDERS =
      List.of("spec.a", "-spec.a", "spec.a,-spec.b", "-spec.none,spec.b");

  @Inject Caches caches;
  @Inject QueryEngine engine;

  @Test
  void theFirstFewAreThoseOfTheWholeOrder() {
    Random random = new Random(1);
    Feed widgets = caches.only("widgets");
    for (int round = 0; round < 60; round++) {
      for (int i = round == 0 ? 400 : 3; i > 0; i--) {
        Map<String, Object> spec = Map.of("a", any(VALUES, random), "b", any(VALUES, random));
        Map<String, Object> metadata = Map.of("labels", Map.of("tier", "" + random.nextInt(3)));
        widgets.put("n" + random.nextInt(400), Map.of("metadata", metadata, "spec", spec));
      }
      String query = any(SELECTORS, random) + "sortBy=" + any(ORDERS, random);
      int offset = random.nextInt(20);
      int limit = 1 + random.nextInt(15);

      List<String> all = names(get(widgets.path(), query));
      Response first = get(widgets.path(), query + "&offset=" + offset + "&limit=" + limit);

      assertThat(names(first)).as(query).isEqualTo(all.subList(offset, offset + limit));
      assertThat(first.header("Skim-Total")).isEqualTo("" + all.size());
      assertThat(first.header("Skim-Remaining")).isEqualTo("" + (all.size() - offset - limit));
    }
  }

  @Test
  void anItemHasItsObjectsPresentVersionAndIsOfItsOwnFormat() {
    Feed widgets = caches.only("widgets");
    for (int round = 0; round < 3; round++) {
      long version = widgets.put("a", Map.of("spec", Map.of("size", 1)));

      assertThat(
              get(widgets.path(), "fields=spec.size")
                  .jsonPath()
                  .getLong("items[0].metadata.resourceVersion"))
          .isEqualTo(version);
      assertThat(get(widgets.path(), "fields=spec.size&format=tsv").asString()).isEqualTo("1\n");
      assertThat(get(widgets.path(), "fields=spec.size&format=rows").asString())
          .isEqualTo("[{\"spec.size\":1}]\n");
      assertThat(get(widgets.path(), "fields=n:spec.size&format=rows").asString())
          .isEqualTo("[{\"n\":1}]\n");
    }
  }

  @Test
  void aScanRunsOnTheEventLoopOnlyOnceItsValuesAreKept() {
    Feed widgets = caches.only("widgets");
    for (int i = 0; i < 40; i++) {
      widgets.put("n" + i, Map.of("spec", Map.of("data", "x".repeat(20_000), "lane", i)));
    }
    assertThat(costOf(widgets, "fieldSelector=spec.lane=1")).isEqualTo(Cost.LOW);

    // With one value kept it is tried there, and given up.
    assertThat(names(get(widgets.path(), "fieldSelector=spec.lane=1,metadata.name=n1"))).hasSize(1);
    assertThat(costOf(widgets, "fieldSelector=spec.lane=1")).isEqualTo(Cost.LOW);
    assertThat(names(get(widgets.path(), "fieldSelector=spec.lane=2"))).containsExactly("n2");

    assertThat(costOf(widgets, "fieldSelector=spec.lane=3")).isEqualTo(Cost.TRIVIAL);
  }

  /** The counts lie on both sides of how many matches a long answer remembers. */
  @ParameterizedTest
  @ValueSource(ints = {8190, 8200})
  void aLongAnswerHasEachMatchOnce(int matches) {
    Feed widgets = caches.only("widgets");
    List<String> expected = new ArrayList<>();
    for (int i = 0; expected.size() < matches; i++) {
      String name = "n%05d".formatted(i);
      boolean isWanted = i % 50 != 0;
      widgets.put(name, Map.of("spec", Map.of("wanted", isWanted)));
      if (isWanted) {
        expected.add(name);
      }
    }

    // This client asks for no gzip, and REST Assured does.
    assertThat(Api.streaming().get(widgets.path(), "fieldSelector", "spec.wanted=true").names())
        .isEqualTo(expected);
    assertThat(names(get(widgets.path(), "fieldSelector=spec.wanted=true"))).isEqualTo(expected);
    assertThat(
            names(
                get(
                    widgets.path(),
                    "fieldSelector=spec.wanted=true&sortBy=metadata.name&offset=5")))
        .isEqualTo(expected.subList(5, matches));
  }

  private Cost costOf(Feed feed, String query) {
    var read = (ApiRequest.Read) RequestParser.parse(HttpMethod.GET, feed.path(), query, null);
    ReadScope scope = ReadScope.of(List.of(feed.store().resource()), read.info(), Clearance.ALL);
    return engine.first(scope, read.options().query(), scope.views(), false).cost();
  }

  private static <T> T any(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
