package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.elements;
import static dev.kubeskim.testbed.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Discovery describes what is cached, as the apiserver does, and nothing else. */
class DiscoveryIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  private static Crd global;
  private static Crd absent;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    widgets = cluster.crd().shortName("wd").install();
    global = cluster.crd().clusterScoped().install();
    absent = cluster.crd();
    String namespaces = "namespaces=" + cluster.namespace();
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("global", global)
            .resource("absent", absent, "optional=true")
            .resource("maps", "configmaps", namespaces)
            .resource("deployments", "deployments.apps", namespaces)
            .start();
  }

  @Test
  void theVersionIsTheApiservers() {
    assertThat(skim.api().get("/version").ok().json())
        .isEqualTo(cluster.admin().get("/version").json());
  }

  @Test
  void listsJustTheGroupsThatHaveSomethingCached() {
    JsonNode groups = skim.api().get("/apis").ok().json();

    assertThat(groups.path("kind").asText()).isEqualTo("APIGroupList");
    assertThat(groups.findValuesAsText("name"))
        .containsExactlyInAnyOrder(widgets.group(), global.group(), "apps");
    assertThat(skim.api().get("/api").ok().json().get("versions")).isEqualTo(json("['v1']"));
  }

  @Test
  void aGroupIsDescribedAsOnTheApiserver() {
    for (String path : List.of("/apis/apps", "/apis/" + widgets.group())) {
      assertThat(skim.api().get(path).ok().json()).isEqualTo(cluster.admin().get(path).json());
    }
  }

  @Test
  void resourcesAreDescribedAsOnTheApiserverButOnlyToBeRead() {
    Map.of(
            "/api/v1",
            "configmaps",
            "/apis/apps/v1",
            "deployments",
            "/apis/" + widgets.apiVersion(),
            "widgets",
            "/apis/" + global.apiVersion(),
            "widgets")
        .forEach(
            (path, plural) -> {
              JsonNode theirs = cluster.admin().get(path).ok().json();
              ObjectNode expected =
                  (ObjectNode)
                      theirs
                          .get("resources")
                          .valueStream()
                          .filter(each -> each.get("name").asText().equals(plural))
                          .findFirst()
                          .orElseThrow();
              expected.remove("storageVersionHash");
              expected.set("verbs", json("['get', 'list', 'watch']"));

              JsonNode ours = skim.api().get(path).ok().json();
              assertThat(ours.get("groupVersion")).isEqualTo(theirs.get("groupVersion"));
              assertThat(elements(ours.get("resources"))).containsExactly(expected);
            });
  }

  @Test
  void anythingElseIsA404Status() {
    assertThat(
            List.of(
                "/apis/batch",
                "/apis/batch/v1",
                "/apis/apps/v2",
                "/api/v2",
                "/apis/" + absent.apiVersion(),
                "/openapi/v3",
                "/healthz"))
        .allSatisfy(path -> skim.api().get(path).failure(404));
  }

  @Test
  void aClientThatPrefersAggregatedDiscoveryGetsThePlainKind() {
    String accept =
        "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
    Reply reply = skim.api().withHeader("Accept", accept).get("/apis").ok();

    assertThat(reply.header("Content-Type"))
        .startsWith("application/json")
        .doesNotContain("apidiscovery");
    assertThat(reply.json().path("kind").asText()).isEqualTo("APIGroupList");
  }

  @Test
  void aTrailingSlashIsAllowedAsPythonSendsOne() {
    for (String path :
        List.of("/version", "/api", "/api/v1", "/apis", "/apis/apps", "/apis/apps/v1")) {
      assertThat(skim.api().get(path + "/").ok().json()).isEqualTo(skim.api().get(path).json());
    }
  }
}
