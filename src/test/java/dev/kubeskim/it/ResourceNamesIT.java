package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Every way to write {@code resource}, in one process, each for a type of its own. */
class ResourceNamesIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  @Test
  void aResourceIsNamedAsKubectlTakesIt() {
    Map<String, String> paths = new HashMap<>();
    for (String spelling : List.of("widgets.%s", "widgets.v1.%s", "Widget.%s", "WIDGETS.V1.%S")) {
      Crd crd = cluster.crd().install();
      paths.put(spelling.formatted(crd.group()), crd.path());
    }
    String shortName = Scratch.name("short");
    paths.put(shortName, cluster.crd().shortName(shortName).install().path());
    Crd twoVersions = withAPreferredV2(cluster.crd().install());
    paths.put(twoVersions.name(), twoVersions.path().replace("/v1/", "/v2/"));
    paths.putAll(
        Map.of(
            "limitranges", "/api/v1/limitranges",
            "podtemplates.v1.", "/api/v1/podtemplates",
            "ResourceQuota", "/api/v1/resourcequotas",
            "persistentvolume", "/api/v1/persistentvolumes",
            "NS", "/api/v1/namespaces",
            "statefulsets", "/apis/apps/v1/statefulsets",
            "ds.apps", "/apis/apps/v1/daemonsets",
            "hpa.v1.autoscaling", "/apis/autoscaling/v1/horizontalpodautoscalers",
            "PriorityClass.v1.scheduling.k8s.io", "/apis/scheduling.k8s.io/v1/priorityclasses"));
    Skim.Builder settings = Skim.on(cluster);
    paths.keySet().forEach(spelling -> settings.resource(Scratch.name("named"), spelling));

    try (Skim skim = settings.start()) {
      for (String path : paths.values()) {
        JsonNode ours = skim.api().get(path).ok().json();
        JsonNode theirs = cluster.admin().get(path).ok().json();
        assertThat(ours.get("apiVersion")).isEqualTo(theirs.get("apiVersion"));
        assertThat(ours.get("kind")).isEqualTo(theirs.get("kind"));
      }
      skim.api().get(twoVersions.path()).failure(403);
      assertThat(Json.name(skim.api().get("/api/v1/namespaces/default").ok().json()))
          .isEqualTo("default");
    }
  }

  private static Crd withAPreferredV2(Crd crd) {
    crd.edit(
        spec -> {
          ObjectNode v2 = spec.at("/versions/0").deepCopy();
          spec.withArray("/versions").add(v2.put("name", "v2").put("storage", false));
        });
    Eventually.eventually(
        () -> {
          JsonNode group = cluster.admin().get("/apis/" + crd.group()).ok().json();
          assertThat(group.at("/preferredVersion/version").asText()).isEqualTo("v2");
        });
    return crd;
  }
}
