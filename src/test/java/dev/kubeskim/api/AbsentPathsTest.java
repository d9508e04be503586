package dev.kubeskim.api;

import static dev.kubeskim.api.Api.get;
import static dev.kubeskim.api.Api.streaming;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The warning for a path that no object has. */
@QuarkusTest
class AbsentPathsTest {
  private static final String RARE = "fieldSelector=spec.rare=none";

  @Inject Caches caches;
  private Feed widgets;

  @BeforeEach
  void fill() {
    widgets = caches.only("widgets");
    widgets.put("east/a", "{'status': {'conditions': [{'type': 'Ready', 'status': 'True'}]}}");
    widgets.put("west/b", "{'spec': {'size': null}}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fieldSelector=%s=False",
        "fieldSelector=%s=False&single=true",
        "fields=%s",
        "sortBy=%s",
        "groupBy=%s",
        "format=prometheus&metric=m&value=%s",
        "fieldSelector=%s=False&watch=true&timeoutSeconds=1"
      })
  void everyParameterWithPathsHasIt(String query) {
    String typo = "status.condtions[type=Ready].status";

    assertThat(warnings(widgets.path(), query.formatted(typo)))
        .containsExactly("299 - \"no object has " + typo + ": is it misspelt?\"");
  }

  @Test
  void itGoesByTheReachAndNotByWhatMatches() {
    String query = "labelSelector=none&fields=status.conditions[type=Ready].status,spec.size";

    assertThat(warnings(widgets.path(), query)).isEmpty();
    assertThat(warnings(widgets.path("east"), query))
        .singleElement()
        .asString()
        .contains("spec.size");
    assertThat(warnings(widgets.path(), "fieldSelector=metadata.deletionTimestamp=")).isEmpty();
    assertThat(warnings(widgets.path("empty"), query)).isEmpty();
    assertThat(warnings(widgets.object("east/a"), "fields=spec.size")).hasSize(1);
    assertThat(warnings(widgets.path(), "fieldSelector=metadata.name=a,spec.size=")).hasSize(1);
    assertThat(warnings(widgets.path(), "fields=status.conditions[type=Redy]")).hasSize(1);
  }

  /** With many objects, a worker has to look. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1000})
  void itFollowsWritesThatTheAnswerDoesNotShow(int others) {
    IntStream.range(0, others)
        .forEach(i -> widgets.put("w" + i, Map.of("filler", "x".repeat(1000))));
    for (int i = 0; i < 3; i++) {
      assertThat(warnings(widgets.path(), RARE)).hasSize(1);
    }
    widgets.put("west/y", "{'spec': {'rare': 1}}");
    widgets.put("west/z", "{'spec': {'rare': 1}}");
    assertThat(warnings(widgets.path(), RARE)).isEmpty();
    widgets.delete("west/y");
    assertThat(warnings(widgets.path(), RARE)).isEmpty();
    widgets.put("west/z", "{}");
    assertThat(warnings(widgets.path(), RARE)).hasSize(1);
    widgets.relist(widgets.unseen("west/z", "{'spec': {'rare': 1}}"));
    assertThat(warnings(widgets.path(), RARE)).isEmpty();
  }

  @Test
  void aHeldRequestHasTheWarningOfItsEnd() {
    Http client = streaming().withHeader("If-None-Match", get(widgets.path(), RARE).header("ETag"));
    String url = widgets.path() + "?" + RARE + "&waitSeconds=";
    assertThat(client.get(url + 1).expect(304).headers("Warning")).hasSize(1);
    assertThat(client.get(url + "1&single=true").expect(404).headers("Warning")).hasSize(1);
    CompletableFuture<Reply> held = client.getAsync(url + 60);
    widgets.awaitHeldRequest();

    widgets.put("c", "{'spec': {'rare': 'none'}}");

    assertThat(held.join().ok().headers("Warning")).isEmpty();
  }

  @Test
  void aSearchThatIsTooLongForOneLaneMovesToTheNext() {
    IntStream.range(0, 50)
        .forEach(i -> widgets.put("w" + i, Map.of("filler", "x".repeat(100_000))));
    String url = widgets.path() + "?labelSelector=none&fields=";
    Http held = streaming().withHeader("If-None-Match", "other");

    assertThat(streaming().get(url + "a").headers("Warning")).hasSize(1);
    assertThat(held.get(url + "b&waitSeconds=60").ok().headers("Warning")).hasSize(1);
  }

  @Test
  void onlyThreeAreNamed() {
    assertThat(warnings(widgets.path(), "fields=a,b,c,d,e&sortBy=a"))
        .hasSize(4)
        .last()
        .asString()
        .contains("2 more paths");
  }

  private static List<String> warnings(String path, String query) {
    return get(path, query).headers().getValues("Warning");
  }
}
