package dev.kubeskim.api;

import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.names;
import static org.assertj.core.api.Assertions.assertThat;

import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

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
  void aQueryThatIsTooMuchForTheEventLoopIsAnsweredInFullAllTheSame() {
    Feed widgets = caches.only("widgets");
    for (int i = 0; i < 40; i++) {
      widgets.put("n" + i, Map.of("spec", Map.of("data", "x".repeat(20_000), "size", i % 2)));
    }

    assertThat(names(get(widgets.path(), "fieldSelector=spec.size=1,metadata.name=n1"))).hasSize(1);
    assertThat(names(get(widgets.path(), "fieldSelector=spec.size=1"))).hasSize(20);
  }

  private static <T> T any(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
