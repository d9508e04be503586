package dev.kubeskim.it;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The pool at the manifests' heap. This fails when its estimates have strayed from a real heap. */
class ObjectPoolIT {
  private static final String HEAP = "-Xmx64m -XX:MarkSweepDeadRatio=0 -XX:TieredStopAtLevel=1";

  /** For what the heap gains meanwhile for other reasons, such as classes that are first used. */
  private static final int NOISE_BYTES = 1 << 20;

  /** So many objects of this kind nearly fill the pool. */
  private record Shape(int count, String heaviest, IntFunction<Object> body) {}

  static List<Named<Shape>> shapes() {
    return List.of(
        named("tiny", new Shape(54_000, "apiVersion", i -> Map.of())),
        named("huge", new Shape(12, "spec", i -> Map.of("spec", "x".repeat(1_400_000)))),
        named("unique labels", new Shape(7700, "metadata.labels", ObjectPoolIT::uniqueLabels)));
  }

  private static Object uniqueLabels(int seed) {
    Map<String, String> labels =
        IntStream.range(0, 10).boxed().collect(toMap(i -> "key-" + i, i -> "value-" + seed));
    return Map.of("metadata", Map.of("labels", labels));
  }

  @ParameterizedTest
  @MethodSource("shapes")
  void aFullPoolIsListedAgainAndOneTooFullIsRefusedWithALimitThatHoldsIt(Shape shape) {
    try (ScriptedWidgets widgets = new ScriptedWidgets();
        Skim skim =
            Skim.on(widgets)
                .set("skim.heartbeat", "5s")
                .set("skim.resources.widgets.max-bytes", "1G")
                .javaOpts(HEAP)
                .start()) {
      double size = skim.metric("skim_pool_max_bytes");
      skim.awaitCaughtUp(widgets);
      long empty = skim.liveHeap();

      for (int round = 1; round <= 2; round++) {
        relist(widgets, shape, shape.count(), round);
        int lists = 1 + round;
        skim.eventually(
            () -> assertThat(skim.metric("skim_resource_relists_total")).isEqualTo(lists));
      }

      double counted = skim.metric("skim_pool_bytes");
      assertThat(counted).isBetween(0.85 * size, size);
      counted += skim.metric("skim_change_log_bytes");
      assertThat((double) skim.liveHeap() - empty).isBetween(0.8 * counted, counted + NOISE_BYTES);

      int tooMany = shape.count() * 3 / 2;
      relist(widgets, shape, tooMany, 3);

      skim.awaitState("widgets", "failed");
      String needs = "of heap for %d objects".formatted(tooMany);
      String heaviest = "heaviest fields are \"" + shape.heaviest();
      assertThat(skim.api().get(widgets.path("full") + "/object-00000").failure(503))
          .contains("the memory pool", needs, heaviest);
      assertThat(skim.log()).containsOnlyOnce(needs);
      assertThat(skim.metric("skim_resource_needed_bytes")).isBetween(1.2 * size, 1.6 * size);
      assertThat(skim.liveHeap() - empty).isLessThan(2 * NOISE_BYTES);

      JsonNode page = skim.management().get("/q/status.json").json();
      long launchersHeap = (page.findPath("memoryLimitMiB").asLong() - 144) * 19 / 20;
      String options = HEAP + " -Xmx" + launchersHeap + "m";
      try (Skim larger = Skim.on(widgets).javaOpts(options).start()) {
        assertThat(larger.metric("skim_pool_bytes") / larger.metric("skim_pool_max_bytes"))
            .isBetween(0.7, 0.85);
      }
    }
  }

  /** Has every object change unseen, with all its labels. */
  private static void relist(ScriptedWidgets widgets, Shape shape, int count, int round) {
    widgets.whileDisconnected(
        () -> widgets.putMany("full", count, i -> shape.body().apply(round * 100_000 + i)));
  }

  @Test
  void emptyStoresTakeNoMoreThanIsCountedAndTooManyAreRefused() {
    try (Skim few = withNamespaces(1).start();
        Skim many = withNamespaces(450).start()) {
      double counted = many.metric("skim_pool_bytes") - few.metric("skim_pool_bytes");
      // The count allows for HTTP/1.1, where a store takes several times what it does here.
      assertThat((double) many.liveHeap() - few.liveHeap()).isBetween(counted / 4, counted);

      many.api().get("/api/v1/configmaps").ok();
      assertThat(many.api().get("/api/v1/namespaces/tenant-7/secrets").failure(503))
          .contains("no room for more caches", "raise the memory limit to at least");
    }
  }

  /** Caches ConfigMaps in so many namespaces, and tries to cache Secrets in 2,000. */
  private static Skim.Builder withNamespaces(int count) {
    return Skim.on(ControlPlane.shared())
        .resource("configmaps", "configmaps", namespaces(count))
        .resource("secrets", "secrets", namespaces(2000), "optional=true")
        .javaOpts(HEAP);
  }

  private static String namespaces(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "tenant-" + i)
        .collect(joining(",", "namespaces=", ""));
  }

  @Test
  void fortyCrdsShareThePoolAndTheLargestMakesWayAndComesBack() {
    ControlPlane cluster = ControlPlane.shared();
    String namespace = cluster.namespace();
    List<Crd> crds = Stream.generate(cluster::crd).limit(40).toList();
    try {
      crds.parallelStream().forEach(Crd::install);
      Crd large = crds.get(0);
      Crd growing = crds.get(1);
      Object megabyte = Map.of("spec", "x".repeat(1_000_000));
      large.createMany(namespace, 2, i -> megabyte);
      String others = crds.stream().skip(2).map(Crd::name).collect(joining(","));
      try (Skim skim =
          Skim.on(cluster)
              .resource("large", large)
              .resource("growing", growing)
              .resource("others", others)
              .javaOpts(HEAP)
              .start()) {
        IntStream.range(0, 13).forEach(i -> large.create(namespace, "more-" + i, megabyte));
        skim.awaitEqualTo(large);

        IntStream.range(0, 4).forEach(i -> growing.create(namespace, "more-" + i, megabyte));

        assertThat(skim.awaitState("large", "failed")).contains("for 15 objects");
        skim.awaitEqualTo(growing);
        JsonNode page = skim.management().get("/q/status.json", "name", "large").json();
        assertThat(page.at("/resources/0/fields/0/path").asText()).isEqualTo("spec");
        assertThat(page.at("/resources/0/needed/objects").asInt()).isEqualTo(15);

        IntStream.range(0, 4).forEach(i -> growing.delete(namespace, "more-" + i));

        skim.awaitState("large", "synced");
        skim.awaitEqualTo(large);
        assertThat(skim.metric("skim_resource_relists_total", "resource", "growing")).isOne();
      }
    } finally {
      crds.parallelStream().forEach(Crd::uninstall);
    }
  }
}
