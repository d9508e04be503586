package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.Browser;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A program that has only its server's URL changed gets what the apiserver would give it. */
class ForwardingIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
  private static final String home = cluster.namespace();
  private static final String away = cluster.namespace();
  private static final Crd widgets =
      cluster
          .crd()
          .schema(
              """
              {'type': 'object', 'description': 'A widget.', 'properties': {'spec': {'type': 'object',
                'properties': {'size': {'type': 'integer', 'description': 'How large.'},
                               'colour': {'type': 'string'}}}}}""")
          .column("Size", "integer", ".spec.size")
          .install();
  private static final Crd labelled = cluster.crd().install();
  private static final Crd placed = cluster.crd().install();
  private static final Crd selected = cluster.crd().install();
  private static final Crd trimmed = cluster.crd().version("v2").install();
  private static final Resource accounts =
      cluster.resource("v1", "ServiceAccount", "serviceaccounts");
  private static final Crd later = cluster.crd();

  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    for (Crd partial : List.of(labelled, placed, selected)) {
      for (String namespace : List.of(home, away)) {
        partial.create(namespace, "gold", "{'metadata': {'labels': {'tier': 'gold', 'app': 'a'}}}");
        partial.create(namespace, "tin", "{'metadata': {'labels': {'tier': 'tin', 'app': 'a'}}}");
      }
    }
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("labelled", labelled, "label-selector=tier in (gold,silver)")
            .resource("placed", placed, "namespaces=" + home)
            .resource(
                "selected", selected, "namespace-selector=kubernetes.io/metadata.name=" + home)
            .resource("trimmed", "widgets.v1." + trimmed.group(), "keep=spec.parts.name")
            .resource("accounts", accounts, "namespaces=" + home)
            .resource("later", later, "optional=true")
            .set("skim.forward", "all")
            .start();
  }

  @Test
  void kubectlPrintsWhatItPrintsAgainstTheApiserver() {
    String direct = session(cluster.kubeconfig());

    assertThat(session(Kubeconfig.write(skim.api().url()))).isEqualTo(direct);
    assertThat(direct)
        .contains("How large.", "configured", "unchanged", "labeled", "deleted", "yes");
    assertThat(
            skim.metrics()
                .series("skim_forward_requests_total", "resource", "widgets.v1." + widgets.group()))
        .isNotEmpty()
        .allMatch(series -> series.matches(".*reason=\"(write|query)\".*"));
  }

  /** The second apply drops a field, which it can only if it gets to see the first. */
  private static String session(Path kubeconfig) {
    String namespace = cluster.namespace();
    String manifest =
        """
        {"apiVersion": "%s", "kind": "Widget", "metadata": {"name": "a"}, "spec": %%s}
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"k": "v"}}
        """
            .formatted(widgets.apiVersion());
    String script =
        """
        k() { kubectl -n "$NAMESPACE" "$@" 2>&1 || echo "exit $?"; }
        echo "$FIRST" | k apply -f -
        k get "$WIDGETS",configmaps
        echo "$SECOND" | k apply -f -
        echo "$SECOND" | k apply -f -
        k get "$WIDGETS" a -o 'jsonpath={.spec} {.metadata.annotations}'
        k label "$WIDGETS" a tier=gold
        k get "$WIDGETS" --show-labels -l tier=gold
        k explain widgets --api-version="$VERSION"
        k explain widgets.spec.size --api-version="$VERSION"
        k auth can-i delete "$WIDGETS"
        k auth whoami
        k get services -n default
        k delete "$WIDGETS" a --dry-run=server
        k delete "$WIDGETS" --field-selector 'spec.sise!=2'
        echo "$SECOND" | k delete -f -
        k get "$WIDGETS" a
        """;
    return Skim.script(cluster, script)
        .env("KUBECONFIG", kubeconfig)
        .env("NAMESPACE", namespace)
        .env("WIDGETS", widgets.name())
        .env("VERSION", widgets.apiVersion())
        .env("FIRST", manifest.formatted("{\"size\": 1, \"colour\": \"red\"}"))
        .env("SECOND", manifest.formatted("{\"size\": 2}"))
        .run()
        .ok()
        .replace(namespace, "NAMESPACE")
        .replaceAll(" +(\\d+[smh])+\\b *", " AGE ");
  }

  @Test
  void aPartialCacheGivesAPlainClientNoPartialListAndNoFalse404() {
    Set<String> fromCache = new HashSet<>();
    Map<String, Crd> caches = Map.of("labelled", labelled, "placed", placed, "selected", selected);
    caches.forEach(
        (name, type) -> {
          for (String read :
              List.of(
                  "",
                  "?labelSelector=app",
                  "?labelSelector=tier%3Dgold",
                  "?labelSelector=tier!%3Dtin",
                  "?labelSelector=tier+in+(gold,tin)",
                  "?fieldSelector=metadata.name%3Dtin",
                  "?fieldSelector=metadata.namespace%3D" + home,
                  "/gold",
                  "/tin",
                  "/missing")) {
            for (String namespace :
                read.startsWith("/") ? List.of(home, away) : List.of(home, away, "")) {
              Reply ours = skim.api().get(type.path(namespace) + read);
              Reply theirs = cluster.admin().get(type.path(namespace) + read);
              assertThat(ours.status()).as("%s", ours).isEqualTo(theirs.status());
              assertThat(ours.json().findValuesAsText("uid"))
                  .as("%s", ours)
                  .isEqualTo(theirs.json().findValuesAsText("uid"));
              if (ours.header("Skim-Source") == null) {
                fromCache.add(
                    name + " " + (namespace + read).replace(home, "home").replace(away, "away"));
              }
            }
          }
        });

    assertThat(fromCache)
        .contains(
            "labelled ?labelSelector=tier%3Dgold",
            "labelled away/gold", "placed home", "placed home/missing", "selected home/tin")
        .doesNotContain("labelled home", "labelled home/missing", "placed ", "selected away");
    assertThat(skim.api().get(labelled.path(), "fields", "metadata.name").names())
        .containsExactly("gold", "gold");
  }

  @Test
  void pagesAndWatchesBeyondTheCacheAreTheApiservers() {
    Reply first = skim.api().get(labelled.path(), "limit", "3").ok();
    Reply last =
        skim.api()
            .get(
                labelled.path(),
                "limit",
                "3",
                "continue",
                first.json().at("/metadata/continue").asText());
    assertThat(first.items().size() + last.items().size()).isEqualTo(4);

    try (Watch lines = skim.api().watch(labelled.path(away), "resourceVersion", first.version());
        Watch socket =
            skim.api().watchWebSocket(labelled.path(away), "resourceVersion", first.version())) {
      String text = "é€😀".repeat(20_000);
      labelled.patch(away, "tin", Map.of("spec", Map.of("text", text)));
      labelled.patch(away, "tin", "{'spec': null}");

      assertThat(lines.header("Skim-Source")).isEqualTo("apiserver");
      for (Watch watch : List.of(lines, socket)) {
        assertThat(
                watch.awaitChanges(2).stream()
                    .map(event -> event.object().at("/spec/text").asText()))
            .containsExactly(text, "");
      }
    }
  }

  @Test
  void aTableOfABuiltInTypeHasTheApiserversColumnsAndOneOfACrdIsServedHere() {
    Http kubectl = skim.api().withHeader("Accept", TABLE);

    assertThat(kubectl.get(accounts.path(home)).ok().text()).contains("\"Secrets\"");
    assertThat(kubectl.get(placed.path(home)).ok().header("Skim-Source")).isNull();
    assertThat(skim.api().get(accounts.path(home)).ok().header("Skim-Source")).isNull();
  }

  @Test
  void aCrdThatHasJustBeenInstalledIsNoFalse404() {
    skim.awaitState("later", "absent");
    String version = Json.version(later.install().create(home, "one"));

    // The cache may have found the CRD by now, and then trails the write as any cache does.
    skim.api().getCaughtUp(later.path(home, "one"), "resourceVersion", version).ok();
  }

  @Test
  void anObjectThatWasReadHereIsWrittenBackWholeOrNotAtAll() {
    String namespace = cluster.namespace();
    String bookkeeping =
        "'metadata': {'annotations': {'kubectl.kubernetes.io/last-applied-configuration': '{}'}}";
    JsonNode whole =
        widgets.create(
            namespace, "a", "{" + bookkeeping + ", 'spec': {'size': 1, 'colour': 'red'}}");
    JsonNode parts =
        trimmed.create(namespace, "a", "{'spec': {'parts': [{'name': 'x', 'secret': 's'}]}}");

    ObjectNode copy = copyOf(widgets, namespace, whole);
    copy.withObject("/spec").put("size", 2);
    JsonNode stored =
        skim.api()
            .withHeader("User-Agent", "editor/1")
            .put(widgets.path(namespace, "a"), copy)
            .ok()
            .json();

    assertThat(copy.at("/metadata/managedFields").isMissingNode()).isTrue();
    assertThat(stored.at("/metadata/annotations")).isEqualTo(whole.at("/metadata/annotations"));
    assertThat(stored.findValuesAsText("manager"))
        .containsExactlyInAnyOrder("Java-http-client", "editor");

    ObjectNode cut = copyOf(trimmed, namespace, parts);
    String path = trimmed.path(namespace, "a");
    for (String same :
        List.of(
            path,
            path + "/",
            path + "/status",
            path.replace("/v1/", "/v2/"),
            path.replace("/widgets/", "%2Fwidgets%2F"))) {
      assertThat(skim.api().put(same, cut).failure(405)).contains("skim.resources.trimmed.keep");
      assertThat(skim.api().patch(same, Map.of("spec", cut.get("spec"))).failure(405))
          .contains("skim.resources.trimmed.keep");
    }
    assertThat(cluster.admin().get(path).json()).isEqualTo(parts);
    skim.api().delete(path).ok();
  }

  private static ObjectNode copyOf(Crd type, String namespace, JsonNode written) {
    Reply cached =
        skim.api()
            .getCaughtUp(type.path(namespace, "a"), "resourceVersion", Json.version(written))
            .ok();
    assertThat(cached.header("Skim-Trimmed")).isNotNull();
    return (ObjectNode) cached.json();
  }

  @Test
  void theStatusPageGivesTheSettingsThatWouldCacheWhatWasForwarded() {
    Crd uncached = cluster.crd().install();
    skim.api().get(uncached.path()).ok();
    skim.api().get(uncached.path(home, "missing")).failure(404);
    skim.api().get("/apis/made.up/v1/things").expect(404);
    skim.api().get("/apis/coordination.k8s.io/v1/leases").ok();
    String name = "widgets.v1." + uncached.group();

    assertThat(
            skim.metric(
                "skim_forward_requests_total",
                "resource",
                name,
                "verb",
                "list",
                "reason",
                "uncached"))
        .isOne();
    assertThat(skim.metric("skim_forward_requests_total", "resource", name, "verb", "get")).isOne();
    assertThat(skim.metrics().text()).doesNotContain("made.up");
    String page =
        Browser.find().render(skim.management().uri("/q/status")).split("<script>", -1)[0];
    String key = "skim.resources." + name.replace('.', '-') + ".resource";
    assertThat(page)
        .contains("skim.forward=all", key + "=" + name)
        .doesNotContain("undefined", "NaN", "=leases");
    Skim.on(cluster).set(key, name).run("check", "--cluster").ok();
  }
}
