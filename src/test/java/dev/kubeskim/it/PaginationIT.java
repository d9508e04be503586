package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pages of one snapshot, of one cache or of several namespaces merged, on one replica or two. */
class PaginationIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  private static Crd merged;

  /** In the order of their keys, which is not that of their names. */
  private static List<String> namespaces;

  private static final Resource configMaps = cluster.resource("v1", "ConfigMap", "configmaps");
  private static final String ofConfigMaps = cluster.namespace();

  @AutoClose private static Skim skim;
  @AutoClose private static Skim replica;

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
    Skim.Builder settings =
        Skim.on(cluster)
            .resource("configmaps", configMaps, "namespaces=" + ofConfigMaps)
            .resource("widgets", widgets, "strip-bookkeeping=false")
            .resource(
                "merged",
                merged,
                "strip-bookkeeping=false",
                "namespaces=%2$s,%3$s,%1$s".formatted(namespaces.toArray()));
    skim = settings.start();
    // One replica watches these come, and the other lists them at a later version.
    configMaps.createMany(ofConfigMaps, 5, i -> "{'data': {'key': 'größe <%s>'}}".formatted(i));
    cluster.namespace();
    replica = settings.start();
  }

  @ParameterizedTest
  @CsvSource({"1,''", "5,''", "7,''", "1000,''", "4,even=true", "5,even=false", "3,even=neither"})
  void pagesHoldWhatTheApiserversDo(int limit, String selector) {
    for (Crd crd : List.of(widgets, merged)) {
      skim.awaitEqualTo(crd);
      String[] query = {"limit", "" + limit, "labelSelector", selector};

      assertThat(contents(pages(List.of(skim.api()), crd, () -> {}, query)))
          .isEqualTo(contents(pages(List.of(cluster.admin()), crd, () -> {}, query)));
    }
  }

  @ParameterizedTest
  @CsvSource({"'',1", "tier!=a,1", "'',2", "'tier notin (a,x,y,z)',2"})
  void pagesReadDuringWritesAddUpToOneSnapshot(String selector, int replicas) {
    RandomWrites writes =
        new RandomWrites(widgets, List.of(cluster.namespace(), cluster.namespace()), 11);
    writes.write(40);
    skim.awaitEqualTo(widgets);

    List<Reply> pages =
        pages(
            List.of(skim.api(), replica.api()).subList(0, replicas),
            widgets,
            () -> {
              writes.write(5);
              skim.awaitEqualTo(widgets);
              replica.awaitEqualTo(widgets);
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
  void replicasThatListedAtDifferentVersionsTakeEachOthersTokens() {
    String path = configMaps.path(ofConfigMaps);
    skim.awaitEqualTo(configMaps, path);
    String earlier = token(skim.api().get(path, "limit", "2"));
    List<JsonNode> rest = skim.api().get(path, "continue", earlier).items();
    Reply second = replica.api().get(path, "limit", "1", "continue", earlier);
    String later = token(replica.api().get(path, "limit", "2"));

    assertThat(second.items()).isEqualTo(rest.subList(0, 1));
    assertThat(skim.api().get(path, "continue", later).items()).hasSize(3).isEqualTo(rest);
  }

  @Test
  void kubectlReadsOneSnapshotThroughABalancer() throws IOException {
    RandomWrites writes = new RandomWrites(widgets, List.of(cluster.namespace()), 13);
    List<Reply> pages = new CopyOnWriteArrayList<>();
    HttpServer balancer =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    balancer.createContext(
        "/",
        exchange -> {
          Skim next = pages.size() % 2 == 0 ? skim : replica;
          Reply reply = next.api().get(exchange.getRequestURI().toString());
          if (exchange.getRequestURI().getPath().equals(widgets.path())) {
            pages.add(reply);
            writes.write(3);
          }
          exchange.getResponseHeaders().set("Content-Type", reply.header("Content-Type"));
          exchange.sendResponseHeaders(reply.status(), 0);
          exchange.getResponseBody().write(reply.bytes());
          exchange.close();
        });
    skim.awaitEqualTo(widgets);
    replica.awaitEqualTo(widgets);
    List<JsonNode> before = cluster.admin().get(widgets.path()).items();
    balancer.start();
    try {
      Path kubeconfig = Kubeconfig.write("http://127.0.0.1:" + balancer.getAddress().getPort());
      String listed =
          Command.kubectl(kubeconfig, "get", widgets.name(), "-A", "--chunk-size=5")
              .args("-o", "json", "--show-managed-fields")
              .run()
              .ok();

      assertThat(Json.elements(Json.parse(listed).path("items"))).isEqualTo(before);
      assertThat(pages).hasSizeGreaterThan(4);
    } finally {
      balancer.stop(0);
    }
  }

  @Test
  void mergedPagesReadDuringWritesAddUpToOneSnapshot() {
    skim.awaitEqualTo(merged);
    List<JsonNode> before = cluster.admin().get(merged.path()).items();
    RandomWrites writes = new RandomWrites(merged, namespaces, 12);

    List<Reply> pages =
        pages(
            List.of(skim.api(), replica.api()),
            merged,
            () -> {
              writes.write(5);
              skim.awaitEqualTo(merged);
              replica.awaitEqualTo(merged);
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

  /** Asks the servers in turn. */
  private static List<Reply> pages(
      List<Http> servers, Crd crd, Runnable betweenPages, String... query) {
    Http server = servers.get(0);
    String path = crd.path() + "?" + server.uri("", query).getRawQuery();
    List<Reply> pages = new ArrayList<>(List.of(server.get(path)));
    for (String token = token(pages.get(0));
        !token.isEmpty();
        token = token(pages.get(pages.size() - 1))) {
      betweenPages.run();
      pages.add(servers.get(pages.size() % servers.size()).get(path, "continue", token));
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
