package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Freshness;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Four caches that go through one fault together, and must get over it without a list: with and
 * without a label selector, and with and without writes while the fault lasts.
 */
final class ResumingCaches {
  record Cache(String name, Crd widgets, boolean selective, boolean written) {}

  private static final String SELECTOR = "tier=web";

  /** Enough that a list is one of {@link ControlPlane#longLists}, and a probe is not. */
  private static final int OBJECTS = 16;

  private final ControlPlane cluster;
  private final String namespace;
  private final List<Cache> caches;

  ResumingCaches(ControlPlane cluster) {
    this.cluster = cluster;
    namespace = cluster.namespace();
    caches =
        List.of(
            new Cache("quiet", cluster.crd().install(), false, false),
            new Cache("written", cluster.crd().install(), false, true),
            new Cache("selective-quiet", cluster.crd().install(), true, false),
            new Cache("selective-written", cluster.crd().install(), true, true));
    for (Cache cache : caches) {
      cache.widgets().createMany(namespace, OBJECTS, i -> body(i % 2 == 0 ? "web" : "db"));
    }
  }

  Skim start(Skim.Builder skim) {
    for (Cache cache : caches) {
      String[] settings =
          cache.selective() ? new String[] {"label-selector=" + SELECTOR} : new String[0];
      skim.resource(cache.name(), cache.widgets(), settings);
    }
    return skim.set("skim.heartbeat", "5s").start();
  }

  void forEach(Consumer<Cache> action) {
    caches.forEach(action);
  }

  /** Begins a fault, makes the writes, and ends it. A watch on each cache must miss nothing. */
  void assertResumeAfter(Skim skim, Runnable begin, Runnable end) {
    List<Passage> passages = new ArrayList<>();
    try {
      caches.forEach(cache -> passages.add(new Passage(skim, cache)));
      begin.run();
      // The cluster's version moves on, also for the quiet caches.
      cluster.configMaps().create(namespace, Scratch.name("elsewhere"));
      passages.stream().filter(passage -> passage.cache.written()).forEach(Passage::write);
      end.run();
      Instant mended = Instant.now();

      passages.forEach(passage -> passage.awaitConfirmedAfter(mended));
      passages.forEach(Passage::assertResumed);
    } finally {
      passages.forEach(passage -> passage.watch.close());
    }
  }

  private static Map<String, ?> body(String tier) {
    return Map.of(
        "metadata", Map.of("labels", Map.of("tier", tier)),
        "spec", Map.of("padding", "x".repeat(2000)));
  }

  /** One cache's way through one fault. */
  private final class Passage {
    private final Skim skim;
    private final Cache cache;
    private final Crd widgets;
    private final String prefix = Scratch.name("round") + "-";
    private final List<String> expected = new ArrayList<>();
    private final Watch watch;
    private final double relists;
    private final long longLists;

    Passage(Skim skim, Cache cache) {
      this.skim = skim;
      this.cache = cache;
      widgets = cache.widgets();
      if (cache.written()) {
        Stream.of("updated", "deleted", "remade", "relabelled")
            .forEach(name -> widgets.create(namespace, prefix + name, body("web")));
      }
      awaitEqual();
      String version = skim.api().get(widgets.path()).version();
      watch = skim.api().watch(widgets.path(), "resourceVersion", version);
      relists = relists();
      longLists = cluster.longLists(widgets);
      assertThat(longLists).as("lists that the apiserver has counted").isPositive();
    }

    void write() {
      widgets.create(namespace, expect("ADDED", "created"), body("web"));
      widgets.patch(namespace, expect("MODIFIED", "updated"), "{'spec': {'size': 1}}");
      widgets.delete(namespace, expect("DELETED", "remade"));
      widgets.create(namespace, expect("ADDED", "remade"), body("web"));
      String leaving = expect(cache.selective() ? "DELETED" : "MODIFIED", "relabelled");
      widgets.patch(namespace, leaving, body("db"));
      widgets.delete(namespace, expect("DELETED", "deleted"));
      String outside = cache.selective() ? prefix + "outside" : expect("ADDED", "outside");
      widgets.create(namespace, outside, body("db"));
    }

    void awaitConfirmedAfter(Instant time) {
      skim.eventually(
          () -> {
            Instant asked = Instant.now();
            Reply reply = skim.api().get(widgets.path(), "limit", "1").ok();
            assertThat(reply.header("Warning")).as(cache.name()).isNull();
            assertThat(Freshness.of(asked, reply).completeUntil()).as(cache.name()).isAfter(time);
          });
    }

    void assertResumed() {
      widgets.create(namespace, expect("ADDED", "last"), body("web"));
      watch.await(event -> event.type().equals("ERROR") || event.name().equals(prefix + "last"));

      assertThat(relists()).as("lists of %s%n%s", cache.name(), skim.log()).isEqualTo(relists);
      assertThat(cluster.longLists(widgets))
          .as("lists of %s, by the apiserver's count", cache.name())
          .isEqualTo(longLists);
      assertThat(watch.summaries()).as(cache.name()).isEqualTo(expected);
      assertThat(watch.isOpen()).as(cache.name()).isTrue();
      awaitEqual();
    }

    /** Notes the event that a write must cause, and returns the object's full name. */
    private String expect(String type, String name) {
      expected.add(type + " " + prefix + name);
      return prefix + name;
    }

    private void awaitEqual() {
      skim.awaitEqualTo(
          widgets, widgets.path(), "labelSelector", cache.selective() ? SELECTOR : "");
    }

    private double relists() {
      return skim.metric("skim_resource_relists_total", "resource", cache.name());
    }
  }
}
