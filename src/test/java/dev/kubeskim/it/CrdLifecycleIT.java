package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** CRDs come, change and go under one process. Each test has a CRD of its own. */
@Execution(ExecutionMode.CONCURRENT)
class CrdLifecycleIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  private static final Crd late = cluster.crd();
  private static final Crd edited = cluster.crd();
  private static final Crd pinned = cluster.crd();
  private static final Crd moved = cluster.crd();
  private static final Crd remade = cluster.crd();
  private static final Crd replaced = cluster.crd();
  private static final Crd defaulted = cluster.crd();
  private static String namespace;
  private static Reply readBeforeInstall;
  private static Reply readinessBeforeInstall;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    for (Crd crd : List.of(edited, defaulted, pinned, moved, remade, replaced)) {
      crd.install().create(namespace, "first");
    }
    skim =
        Skim.on(cluster)
            .set("skim.heartbeat", "5s")
            .resource("late", late)
            .resource("edited", edited)
            .resource("defaulted", defaulted)
            .resource("pinned", "widgets.v1." + pinned.group())
            .resource("moved", moved)
            .resource("remade", remade)
            .resource("replaced", replaced)
            .startUnready();
    List.of("edited", "defaulted", "pinned", "moved", "remade", "replaced")
        .forEach(name -> skim.awaitState(name, "synced"));

    // Here and not in a test, so that the back-off does not grow while other tests run.
    skim.awaitState("late", "absent");
    readBeforeInstall = skim.api().get(late.path());
    readinessBeforeInstall = skim.management().get("/q/health/ready");
    late.install();
  }

  @Test
  void picksUpACrdThatIsInstalledLate() {
    assertThat(readBeforeInstall.failure(404)).contains("CRD");
    readinessBeforeInstall.expect(503);

    assertFollows(late);
    skim.awaitReady();
  }

  @Test
  void takesUpNewColumnsAndNamesWithoutEndingWatches() {
    try (Watch watch = skim.api().watch(edited.path())) {
      edited.column("Size", "integer", ".spec.size").shortName("wd").edit(spec -> {});

      Http tables = skim.api().withHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1");
      skim.eventually(
          () -> {
            JsonNode columns = tables.get(edited.path()).ok().json().path("columnDefinitions");
            assertThat(columns.findValuesAsText("name")).contains("Size");
            JsonNode discovery = skim.api().get("/apis/" + edited.apiVersion()).ok().json();
            assertThat(discovery.at("/resources/0/shortNames/0").asText()).isEqualTo("wd");
          });
      assertFollows(edited);
      watch.awaitChanges(2);
      assertThat(watch.summaries()).containsExactly("ADDED first", "ADDED next");
    }
  }

  @Test
  void takesUpADefaultThatChangesObjectsButNotTheirVersions() {
    defaulted.edit(
        spec ->
            spec.withObject("/versions/0/schema/openAPIV3Schema")
                .set("properties", Json.json("{'colour': {'type': 'string', 'default': 'red'}}")));

    skim.eventually(
        () ->
            assertThat(
                    skim.api()
                        .get(defaulted.path(namespace, "first"))
                        .ok()
                        .json()
                        .path("colour")
                        .asText())
                .isEqualTo("red"));
    assertFollows(defaulted);
  }

  @Test
  void isAbsentWhileTheConfiguredVersionIsNotServed() {
    pinned.edit(CrdLifecycleIT::serveOnlyV2);
    assertAbsent("pinned", pinned);

    pinned.edit(spec -> spec.withObject("/versions/0").put("served", true));
    assertFollows(pinned);
  }

  @Test
  void movesToTheNewPreferredVersionIfNoneIsConfigured() {
    try (Watch watch = skim.api().watch(moved.path())) {
      moved.edit(CrdLifecycleIT::serveOnlyV2);
      watch.await("ERROR 410");
    }

    Resource v2 = cluster.resource(moved.group() + "/v2", moved.kind(), moved.plural());
    assertFollows(v2);
    skim.api().get(moved.path()).failure(403);
  }

  @Test
  void isAbsentFromTheDeletionOfItsCrdUntilItIsMadeAgain() {
    try (Watch watch = skim.api().watch(remade.path())) {
      remade.uninstall();
      watch.awaitEnd();
      assertThat(watch.summaries()).startsWith("ADDED first").endsWith("ERROR 410");
    }
    assertAbsent("remade", remade);

    assertFollows(remade.install());
  }

  @Test
  void followsACrdThatIsDeletedAndMadeAgainAtOnce() {
    replaced.uninstall();

    assertFollows(replaced.install());
  }

  private static void serveOnlyV2(ObjectNode spec) {
    ObjectNode v1 = spec.withObject("/versions/0");
    spec.withArray("/versions").add(v1.deepCopy().put("name", "v2").put("storage", false));
    v1.put("served", false);
  }

  private static void assertAbsent(String name, Crd crd) {
    skim.awaitState(name, "absent");
    assertThat(skim.api().get(crd.path()).failure(404)).contains("CRD");
    assertThat(skim.metric("skim_resource_state", "resource", name, "state", "absent")).isOne();
    assertThat(skim.metric("skim_resource_objects", "resource", name)).isZero();
    skim.management().get("/q/health/live").ok();
  }

  private static void assertFollows(Resource resource) {
    // The apiserver itself takes a moment to serve an edited CRD.
    skim.eventually(() -> resource.create(namespace, "next"));
    skim.awaitEqualTo(resource);
  }
}
