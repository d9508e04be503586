package dev.kubeskim.it;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Crowds;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Queries that each take seconds hold up no cheaper read, and stop when their clients leave. */
class CostlyQueriesIT {
  /** Together they would take far longer than a test's patience. */
  private static final int QUERIES = 500;

  private static final String TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";

  @AutoClose private static final ScriptedWidgets widgets = new ScriptedWidgets();
  private static final String COSTLY = Crowds.costlySort(widgets.path());
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    Object spec = IntStream.range(0, 20).boxed().toList();
    widgets.putMany("a", 20_000, i -> Map.of("spec", spec, "text", "%070d".formatted(i)));
    widgets.putMany("b", 2_000, i -> Map.of("spec", spec));
    // The most workers, in the manifests' heap.
    skim = Skim.on(widgets).javaOpts("-Xmx64m -XX:ActiveProcessorCount=8").start();
  }

  @Test
  void sortsOnEveryWorkerAtOnceFitTheHeap() {
    try (Crowd crowd = Crowd.at(skim)) {
      for (int i = 0; i < 8; i++) {
        for (int keys : new int[] {1, 5, 41}) {
          String sortBy = "text" + ",spec".repeat(keys - 1);
          crowd.send(1, Crowd.get(widgets.path() + "?sortBy=" + sortBy + "&limit=" + (i + 1)));
        }
      }

      assertThat(crowd.statuses()).isEqualTo(Map.of(200, 24));
    }
  }

  @Test
  void aLongValueThatManyKeysFollowFitsTheHeap() {
    widgets.put("c", "long", Map.of("text", "x".repeat(1 << 20)));
    String keys = IntStream.range(0, 100).mapToObj(i -> ",k" + i).collect(joining());

    skim.eventually(
        () ->
            assertThat(skim.api().get(widgets.path("c"), "groupBy", "text" + keys).ok().json())
                .hasSize(1));
  }

  @Test
  void cheaperReadsOvertakeThem() throws IOException {
    try (Crowd crowd = Crowd.at(skim)) {
      for (int i = 0; i < QUERIES; i++) {
        crowd.send(1, Crowd.get(COSTLY + "&labelSelector=!ahead-" + i));
      }
      Reply page = skim.api().withHeader("Accept", TABLE).get(widgets.path(), "limit", "500").ok();
      Reply top = skim.api().get(widgets.path("b"), "sortBy", "-metadata.name", "limit", "1");

      assertThat(page.json().path("rows")).hasSize(500);
      assertThat(top.names()).containsExactly("object-01999");
      int waiting = 0;
      for (Socket client : crowd.clients()) {
        waiting += client.getInputStream().available() == 0 ? 1 : 0;
      }
      assertThat(waiting).isGreaterThan(QUERIES / 4);
    }
  }

  @Test
  void theyAreDroppedWhenTheirClientsLeave() {
    double lists = skim.metrics().sum("skim_requests_total", "verb", "list", "code", "200");
    try (Crowd crowd = Crowd.at(skim)) {
      for (int i = 0; i < QUERIES / 10; i++) {
        crowd.send(1, Crowd.get(COSTLY + "&labelSelector=!get-" + i));
      }
      for (int i = 0; i < QUERIES / 10; i++) {
        crowd.send(
            1,
            Crowd.get(
                COSTLY + "&waitSeconds=600&labelSelector=!poll-" + i, "If-None-Match: \"old\""));
      }
      skim.eventually(
          () ->
              assertThat(skim.metric("skim_resource_held_requests")).isGreaterThan(QUERIES / 20.0));
    }
    // Until the last has been seen to leave, each that is stopped lets the next begin.
    skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isZero());
    double evaluations = skim.metric("skim_held_evaluations_total");

    // This one has its turn after whatever is left of them.
    assertThat(skim.api().get(COSTLY).names()).containsExactly("object-00000");

    assertThat(skim.metric("skim_held_evaluations_total") - evaluations).isLessThan(QUERIES / 20.0);
    assertThat(skim.metrics().sum("skim_requests_total", "verb", "list", "code", "200"))
        .isLessThan(lists + QUERIES / 20.0);
    assertThat(skim.log()).doesNotContain("ERROR");
  }
}
