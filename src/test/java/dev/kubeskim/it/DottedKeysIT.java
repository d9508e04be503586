package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Labels and annotations with dots in their keys, in each place that takes a field path. */
class DottedKeysIT {
  private static final String TIER = "metadata.labels.shop.example/tier";
  private static final String OWNER = "metadata.annotations.shop.example/owner";
  private static final String OBJECT =
      """
      {'metadata': {'labels': {'shop.example/tier': '%s'},
                    'annotations': {'shop.example/owner': 'ops', 'shop.example/note': 'long'}}}
      """;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd whole;
  private static Crd kept;
  private static Crd dropped;
  private static String namespace;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    whole = cluster.crd().install();
    kept = cluster.crd().install();
    dropped = cluster.crd().install();
    whole.create(namespace, "a", OBJECT.formatted("web"));
    whole.create(namespace, "b", OBJECT.formatted("db"));
    kept.create(namespace, "a", OBJECT.formatted("web"));
    dropped.create(namespace, "a", OBJECT.formatted("web"));
    skim =
        Skim.on(cluster)
            .resource("whole", whole)
            .resource("kept", kept, "keep=" + OWNER, "indexes=" + OWNER)
            .resource("dropped", dropped, "drop=" + OWNER)
            .start();
  }

  @Test
  void aFieldSelectorSelectsWhatTheApiserversLabelSelectorDoes() {
    Reply theirs =
        cluster.admin().get(whole.path(namespace), "labelSelector", "shop.example/tier=web");

    assertThat(get(whole, "fieldSelector", TIER + "=web").names())
        .isEqualTo(theirs.names())
        .containsExactly("a");
    assertThat(get(whole, "fieldSelector", TIER + "!=web").names()).containsExactly("b");
  }

  @Test
  void fieldsReturnsTheKey() {
    assertThat(get(whole, "format", "tsv", "fields", TIER + "," + OWNER).text())
        .isEqualTo("web\tops\ndb\tops\n");
  }

  @Test
  void sortByOrdersByTheKey() {
    assertThat(get(whole, "sortBy", TIER).names()).containsExactly("b", "a");
  }

  @Test
  void keepAndIndexesNameTheKey() {
    assertThat(
            get(kept, "fieldSelector", OWNER + "=ops").json().at("/items/0/metadata/annotations"))
        .isEqualTo(json("{'shop.example/owner': 'ops'}"));
  }

  @Test
  void dropNamesTheKey() {
    assertThat(get(dropped).json().at("/items/0/metadata/annotations"))
        .isEqualTo(json("{'shop.example/note': 'long'}"));
  }

  @Test
  void aPathBelowALabelIsRefused() {
    Reply reply = get(whole, "fieldSelector", "metadata.labels['shop'].example/tier=web");

    assertThat(reply.failure(400)).contains("fieldSelector", "below a label");
  }

  private static Reply get(Crd crd, String... query) {
    return skim.api().get(crd.path(namespace), query);
  }
}
