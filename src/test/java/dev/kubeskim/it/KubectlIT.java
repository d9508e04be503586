package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Kubeconfig;
import dev.kubeskim.testbed.Running;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real kubectl, with nothing changed but the server's address. */
class KubectlIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String SHORT_NAME = Scratch.name("wd");
  private static Crd widgets;
  private static Crd changing;
  private static String namespace;
  private static Path kubeconfig;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    widgets =
        cluster
            .crd()
            .shortName(SHORT_NAME)
            .column("Size", "integer", ".spec.size")
            .column("Ready", "string", ".status.conditions[?(@.type==\"Ready\")].status")
            .column("Since", "date", ".status.since")
            .install();
    changing = cluster.crd().column("Phase", "string", ".status.phase").install();
    for (String each : List.of(namespace, cluster.namespace())) {
      widgets.createMany(
          each,
          4,
          i ->
              """
              {'metadata': {'labels': {'even': '%s'}}, 'spec': {'size': %d, 'text': 'größe 🚀', 'disk': '%s'},
               'status': {'since': '2001-02-03T04:05:06Z', 'conditions': [{'type': 'Ready', 'status': 'True'}]}}
              """
                  .formatted(i % 2 == 0, 11 - i, List.of("10Gi", "9Gi", "500M", "1e10").get(i)));
    }
    skim = Skim.on(cluster).resource("widgets", widgets).resource("changing", changing).start();
    kubeconfig = Kubeconfig.write(skim.api().url());
  }

  @Test
  void sortByOrdersQuantitiesAsKubectlDoes() {
    String theirs =
        cluster
            .kubectl(
                "get",
                widgets.name(),
                "-n",
                namespace,
                "--sort-by=.spec.disk",
                "-o",
                "jsonpath={.items[*].metadata.name}")
            .run()
            .ok();

    assertThat(skim.api().get(widgets.path(namespace), "sortBy", "spec.disk").names())
        .containsExactly(theirs.strip().split(" ", -1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-o wide",
        "object-00001",
        "-A",
        "-A --chunk-size=3",
        "-l even=true",
        "--field-selector metadata.name!=object-00002",
        "-o yaml",
        "object-00001 -o json",
        "--show-labels",
        "--sort-by=.spec.size",
        "-o name"
      })
  void getPrintsWhatItDoesForTheApiserver(String options) {
    String[] arguments =
        ("get " + widgets.name() + " -n " + namespace + " " + options).split(" ", -1);

    Command.Result ours = Command.kubectl(kubeconfig, arguments).run();

    assertThat(ours.ok()).contains("object-0000").isEqualTo(cluster.kubectl(arguments).run().ok());
    assertThat(ours.stderr()).isEmpty();
  }

  @Test
  void aShortNameAndTheServerFlagAreEnough() {
    String output =
        kubectl("get", SHORT_NAME, "--server", skim.api().url()).env("KUBECONFIG", null).run().ok();

    assertThat(output.lines()).hasSize(5).first().asString().matches("NAME +SIZE +READY +SINCE");
  }

  @Test
  void apiResourcesListsWhatIsCached() {
    Command.Result result = kubectl("api-resources", "-o", "wide").run();

    assertThat(result.ok())
        .hasLineCount(3)
        .contains(SHORT_NAME, widgets.apiVersion(), changing.apiVersion(), "get,list,watch");
    assertThat(result.stderr()).isEmpty();
  }

  @Test
  void aMissingObjectIsReportedAsThatObject() {
    Command.Result ours = kubectl("get", widgets.name(), "missing").run();

    assertThat(ours.stderr()).contains("\"missing\" not found");
    assertThat(ours)
        .isEqualTo(cluster.kubectl("get", widgets.name(), "missing", "-n", namespace).run());
  }

  @Test
  void watchPrintsARowForEachChange() {
    changing.create(namespace, "followed", "{'status': {'phase': 'Pending'}}");
    skim.awaitEqualTo(changing);
    try (Running watch = kubectl("get", changing.name(), "-w", "--output-watch-events").start()) {
      watch.awaitOutput("Pending");
      changing.patch(namespace, "followed", "{'status': {'phase': 'Prêt'}}");
      changing.delete(namespace, "followed");
      watch.awaitOutput("DELETED");

      eventually(
          () ->
              assertThat(watch.stdout().replaceAll(" +", " ").lines())
                  .containsExactly(
                      "EVENT NAME PHASE",
                      "ADDED followed Pending",
                      "MODIFIED followed Prêt",
                      "DELETED followed Prêt"));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void waitSeesTheChange(boolean watchList) {
    changing.create(namespace, "awaited", "{'status': {'phase': 'Pending'}}");
    skim.awaitEqualTo(changing);
    try (Running wait =
        kubectl(
                "wait",
                changing.name() + "/awaited",
                "--for=jsonpath={.status.phase}=Done",
                "--timeout=90s",
                "-v=6")
            .env("KUBE_FEATURE_WatchListClient", watchList)
            .start()) {
      wait.awaitOutput("watch=true");
      assertThat(wait.isAlive()).isTrue();
      changing.patch(namespace, "awaited", "{'status': {'phase': 'Done'}}");

      assertThat(wait.awaitExit().ok()).contains("condition met");
      // Its log of requests shows that it did not fall back from one way to the other.
      assertThat(wait.stderr().contains("sendInitialEvents=true"))
          .as(wait.stderr())
          .isEqualTo(watchList);
      assertThat(wait.stderr().contains("limit=500")).as(wait.stderr()).isNotEqualTo(watchList);
    } finally {
      changing.delete(namespace, "awaited");
    }
  }

  private static Command kubectl(String... arguments) {
    return Command.kubectl(kubeconfig, arguments).args("-n", namespace);
  }
}
