package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Pages of one snapshot, of one cache or of several namespaces merged. */
class PaginationIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  private static Crd merged;

  /** In the order of their keys, which is not that of their names. */
  private static List<String> namespaces;

  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    String stem = Scratch.name("pages");
    namespaces = Stream.of(stem + "-b", stem, stem + "z").map(cluster::namespace).toList();
    widgets = cluster.crd().install();
    merged = cluster.crd().install();
    for (String namespace : namespaces) {
      for (Crd crd : List.of(widgets, merged)) {
        crd.createMany(
            namespace, 7, i -> "{'metadata': {'labels': {'even': '%s'}}}".formatted(i % 2 == 0));
      }
    }
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets, "strip-bookkeeping=false")
            .resource(
                "merged",
                merged,
                "strip-bookkeeping=false",
                "namespaces=%2$s,%3$s,%1$s".formatted(namespaces.toArray()))
            .start();
  }

  @ParameterizedTest
  @CsvSource({"1,''", "5,''", "7,''", "1000,''", "4,even=true", "5,even=false", "3,even=neither"})
  void pagesHoldWhatTheApiserversDo(int limit, String selector) {
    for (Crd crd : List.of(widgets, merged)) {
      skim.awaitEqualTo(crd);
      String[] query = {"limit", "" + limit, "labelSelector", selector};

      assertThat(contents(pages(skim.api(), crd, () -> {}, query)))
          .isEqualTo(contents(pages(cluster.admin(), crd, () -> {}, query)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "tier!=a"})
  void pagesReadDuringWritesAddUpToOneSnapshot(String selector) {
    RandomWrites writes =
        new RandomWrites(widgets, List.of(cluster.namespace(), cluster.namespace()), 11);
    writes.write(40);
    skim.awaitEqualTo(widgets);

    List<Reply> pages =
        pages(
            skim.api(),
            widgets,
            () -> {
              writes.write(5);
              skim.awaitEqualTo(widgets);
            },
            "limit",
            "5",
            "labelSelector",
            selector);

    String version = pages.get(0).version();
    Reply snapshot =
        cluster
            .admin()
            .get(
                widgets.path(),
                "labelSelector",
                selector,
                "resourceVersion",
                version,
                "resourceVersionMatch",
                "Exact");
    assertThat(pages).hasSizeGreaterThan(5).extracting(Reply::version).containsOnly(version);
    assertThat(items(pages))
        .isEqualTo(snapshot.items())
        .isNotEqualTo(skim.api().get(widgets.path(), "labelSelector", selector).items());
  }

  @Test
  void mergedPagesReadDuringWritesAddUpToOneSnapshot() {
    skim.awaitEqualTo(merged);
    List<JsonNode> before = cluster.admin().get(merged.path()).items();
    RandomWrites writes = new RandomWrites(merged, namespaces, 12);

    List<Reply> pages =
        pages(
            skim.api(),
            merged,
            () -> {
              writes.write(5);
              skim.awaitEqualTo(merged);
            },
            "limit",
            "4");

    assertThat(items(pages)).isEqualTo(before);
  }

  @Test
  void aPageCanBeReadAgainAndWithAnotherLimit() {
    String path = widgets.path(namespaces.get(0));
    String token = token(skim.api().get(path, "limit", "2", "resourceVersion", "0"));

    assertThat(skim.api().get(path, "limit", "1", "continue", token).names())
        .containsExactly("object-00002");
    assertThat(skim.api().get(path, "continue", token).names())
        .hasSize(5)
        .startsWith("object-00002");
  }

  @Test
  void aTokenIsBoundToItsQuery() {
    String token = token(skim.api().get(widgets.path(), "limit", "1", "labelSelector", "even"));

    assertThat(
            List.of(
                widgets.path(),
                widgets.path() + "?labelSelector=!even",
                widgets.path() + "?labelSelector=even&fieldSelector=metadata.name%3Da",
                widgets.path(namespaces.get(0)) + "?labelSelector=even",
                merged.path() + "?labelSelector=even"))
        .allSatisfy(
            other ->
                assertThat(skim.api().get(other, "continue", token).failure(400))
                    .contains("continue"));
  }

  @Test
  void aMergedListReportsTheLowestVersion() {
    String written =
        version(merged.patch(namespaces.get(0), "object-00000", "{'spec': {'size': 1}}"));
    skim.awaitEqualTo(merged);

    eventually(
        () -> {
          long lowest =
              namespaces.stream()
                  .mapToLong(
                      namespace -> Long.parseLong(skim.api().get(merged.path(namespace)).version()))
                  .min()
                  .orElseThrow();
          assertThat(skim.api().get(merged.path()).version()).isEqualTo("" + lowest);
        });
    skim.api().get(merged.path(namespaces.get(0)), "resourceVersion", written).ok();
  }

  @Test
  void mergedNamespacesAreWatchedOneAtATime() {
    assertThat(skim.api().get(merged.path(), "watch", "true").failure(400))
        .contains("watch each namespace");

    try (Watch watch = skim.api().watch(merged.path(namespaces.get(1)))) {
      merged.create(namespaces.get(0), "elsewhere");
      merged.create(namespaces.get(1), "here");
      watch.await("ADDED here");

      assertThat(watch.summaries()).doesNotContain("ADDED elsewhere");
    }
  }

  private static List<Reply> pages(Http server, Crd crd, Runnable betweenPages, String... query) {
    String path = crd.path() + "?" + server.uri("", query).getRawQuery();
    List<Reply> pages = new ArrayList<>(List.of(server.get(path)));
    for (String token = token(pages.get(0));
        !token.isEmpty();
        token = token(pages.get(pages.size() - 1))) {
      betweenPages.run();
      pages.add(server.get(path, "continue", token));
    }
    return pages;
  }

  private static String token(Reply page) {
    return page.ok().json().at("/metadata/continue").asText();
  }

  private static List<JsonNode> items(List<Reply> pages) {
    return pages.stream().flatMap(page -> page.items().stream()).toList();
  }

  /** Less empty pages: with a selector, the apiserver's last may be one. */
  private static List<String> contents(List<Reply> pages) {
    return pages.stream()
        .filter(page -> !page.items().isEmpty())
        .map(page -> page.keys() + " " + page.json().at("/metadata/remainingItemCount"))
        .toList();
  }
}
