package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.cache.Store;
import dev.kubeskim.testbed.ConfigMapVolume;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The settings change under a running process, as those of a mounted ConfigMap do. */
@Execution(ExecutionMode.CONCURRENT)
class ReloadIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String BODY = "{'spec': {'size': 1, 'colour': 'red'}}";

  private final String namespace = cluster.namespace();
  private final ConfigMapVolume volume =
      new ConfigMapVolume(Scratch.folder("configmap"), "application.yaml");
  private final Skim.Builder reloading =
      Skim.on(cluster).set("skim.reload", true).env("QUARKUS_CONFIG_LOCATIONS", volume.folder());

  @Test
  void aKeepIsWidenedWhileReadsGoOnAndWrongSettingsChangeNothing() {
    Crd widened = cluster.crd().install();
    Crd other = cluster.crd().install();
    Crd added = cluster.crd().install();
    widened.createMany(namespace, 20, i -> BODY);
    String both =
        "skim.resources:\n  other.resource: %s\n  widened.resource: %s"
            .formatted(other.name(), widened.name());
    volume.update(both, "  widened.keep: [spec.size]");
    AtomicBoolean done = new AtomicBoolean();
    try (Skim skim = reloading.start();
        Watch bystander = skim.api().watch(other.path());
        Watch narrow = skim.api().watch(widened.path())) {
      List<Integer> colours = new CopyOnWriteArrayList<>();
      CompletableFuture<Void> reading =
          CompletableFuture.runAsync(() -> readUntil(done, skim, widened, colours));
      skim.eventually(() -> assertThat(colours).isNotEmpty());

      volume.update(both, "  widened.kep: [spec]");
      skim.eventually(() -> assertThat(skim.metric("skim_reload_refused")).isOne());
      assertThat(skim.log()).contains("skim.resources.widened.kep: unknown setting");
      assertThat(skim.management().get("/q/status.json").json().at("/notices/0").asText())
          .contains("old settings stay in force", "widened.kep");
      assertThat(narrow.isOpen()).isTrue();
      assertThat(skim.api().get(widened.path()).ok().text()).doesNotContain("colour");

      volume.update(
          both,
          "  widened.keep: [spec.size, spec.colour]",
          "  added.resource: '*." + added.group() + "'",
          "skim.limits.streams: 9");
      narrow.await("ERROR 410");
      skim.eventually(() -> assertThat(skim.metric("skim_reload_restart_keys")).isOne());
      done.set(true);

      reading.join();
      assertThat(colours).containsExactly(0, 20);
      assertThat(narrow.events().toString()).doesNotContain("colour");
      assertThat(skim.metric("skim_reload_refused")).isZero();
      skim.process().awaitOutput("a restart is needed for skim.limits.streams");
      skim.awaitState("added/" + added.name(), "synced");
      other.create(namespace, "still");
      bystander.await("ADDED still");
      assertThat(skim.metric("skim_resource_relists_total", "resource", "other")).isOne();
    } finally {
      done.set(true);
    }
  }

  /** How many objects of a list had a colour, each time that this changed. Every read must work. */
  private static void readUntil(AtomicBoolean done, Skim skim, Crd crd, List<Integer> seen) {
    boolean last;
    do {
      last = done.get();
      Reply list = skim.api().get(crd.path()).ok();
      assertThat(list.items()).hasSize(20);
      int colours = list.json().findValues("colour").size();
      if (seen.isEmpty() || seen.get(seen.size() - 1) != colours) {
        seen.add(colours);
      }
    } while (!last);
  }

  /**
   * A reload takes a second, so each adds or removes many resources: the versions of one CRD, which
   * are cached apart. With {@code -Dchurn.resources=1} it is one resource, 200 times, which takes
   * minutes.
   */
  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void addingAndRemovingTwoHundredResourcesLeavesNothingBehind() {
    int atOnce = Integer.getInteger("churn.resources", 40);
    Crd crd = cluster.crd();
    IntStream.rangeClosed(2, atOnce + 1).forEach(i -> crd.version("v" + i));
    crd.install().createMany(namespace, 3, i -> BODY);
    String steady = "skim.resources:\n  steady.resource: widgets.v1." + crd.group();
    volume.update(steady);
    Path snapshots = Scratch.folder("snapshots");
    // Otherwise most full collections leave dead objects in place, and a histogram counts them.
    reloading.javaOpts("-Xms64m -Xmn16m -Xmx128m -XX:MarkSweepAlwaysCompactCount=1");
    try (Skim skim = reloading.set("skim.snapshot-dir", snapshots).start()) {
      skim.api().get(crd.path()).ok();
      skim.eventually(() -> skim.metric("skim_requests_total", "resource", "steady"));
      Remains before = Remains.of(skim);
      long heap = 0;

      for (int round = 0; round < 200 / atOnce; round++) {
        addAndRemove(skim, steady, crd, atOnce, round);
        if (round == 0) {
          // The first round also loads classes and fills pools.
          awaitOneStore(skim);
          heap = skim.liveHeap();
        }
      }

      awaitOneStore(skim);
      skim.eventually(
          () -> {
            Remains after = Remains.of(skim);
            assertThat(after.series).containsExactlyInAnyOrderElementsOf(before.series);
            // Fixed pools start their threads, and the test's client its connections, on demand.
            assertThat(after.threads).isLessThanOrEqualTo(before.threads + 12);
            assertThat(after.sockets).isLessThanOrEqualTo(before.sockets + 4);
            assertThat(snapshots.toFile().list()).containsExactly("steady.snapshot");
            assertThat(
                    cluster.metrics().sum("apiserver_longrunning_requests", "group", crd.group()))
                .isLessThanOrEqualTo(1);
          });
      assertThat(skim.liveHeap() - heap).isLessThan(200 * 3000);
    }
  }

  private static void awaitOneStore(Skim skim) {
    skim.eventually(() -> assertThat(skim.liveInstances(Store.class)).isOne());
  }

  private void addAndRemove(Skim skim, String steady, Crd crd, int count, int round) {
    List<String> versions = IntStream.rangeClosed(2, count + 1).mapToObj(i -> "v" + i).toList();
    List<String> resources =
        versions.stream().map(v -> "widgets." + v + "." + crd.group()).toList();
    String entry = "  round" + round;
    // Every other round also follows the namespaces.
    String selector = round % 2 == 0 ? "kubernetes.io/metadata.name=" + namespace : "";
    volume.update(
        steady, entry + ".resource: " + resources, entry + ".namespace-selector: " + selector);
    for (String version : versions) {
      String path = "/apis/" + crd.group() + "/" + version + "/widgets";
      skim.eventually(() -> skim.api().get(path).ok());
      // These leave a cached response and a retained page.
      Stream.of("9", "9", "1").forEach(limit -> skim.api().get(path, "limit", limit).ok());
    }
    try (Watch watch = skim.api().watch("/apis/" + crd.group() + "/v2/widgets")) {
      volume.update(steady);
      watch.await("ERROR 410");
    }
  }

  /** The series are those that are about a resource. */
  private record Remains(long threads, long sockets, List<String> series) {
    static Remains of(Skim skim) {
      Path process = Path.of("/proc/" + skim.process().pid());
      return new Remains(
          process.resolve("task").toFile().list().length,
          Stream.of(process.resolve("fd").toFile().listFiles())
              .filter(descriptor -> isSocket(descriptor.toPath()))
              .count(),
          skim.metrics()
              .text()
              .lines()
              .filter(line -> line.contains("resource=") && !line.contains("resource=\"none\""))
              .map(line -> line.substring(0, line.lastIndexOf(' ')))
              .toList());
    }

    private static boolean isSocket(Path descriptor) {
      try {
        return Files.readSymbolicLink(descriptor).toString().startsWith("socket:");
      } catch (IOException closed) {
        return false;
      }
    }
  }
}
