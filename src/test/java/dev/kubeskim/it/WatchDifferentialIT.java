package dev.kubeskim.it;

import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import dev.kubeskim.testbed.Watch.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random writes, followed on the apiserver and on two untrimmed replicas, and down a chain. */
class WatchDifferentialIT {
  private static final long SEED = 20_260_103;

  /** Matches every selector here, so that each watch can be read up to the same write. */
  private static final String LAST = "{'metadata': {'labels': {'tier': 'a', 'rank': '7'}}}";

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Crd widgets;
  @AutoClose private static Skim first;
  @AutoClose private static Skim second;
  @AutoClose private static Skim chained;

  private final List<String> namespaces = List.of(cluster.namespace(), cluster.namespace());
  private final RandomWrites writes = new RandomWrites(widgets, namespaces, SEED);

  @BeforeAll
  static void start() {
    widgets = cluster.crd().install();
    Skim.Builder replica =
        Skim.on(cluster)
            .resource("widgets", widgets, "strip-bookkeeping=false")
            .set("skim.heartbeat", "5s");
    first = replica.start();
    second = replica.start();
    chained = replica.set("skim.upstream", first.api().url()).start();
  }

  @Test
  void eventsAreIdenticalToTheApiservers() {
    String namespace = namespaces.get(0);
    List<String> queries =
        List.of(
            widgets.path(),
            widgets.path(namespace),
            widgets.path() + "?labelSelector=tier%3Da",
            widgets.path() + "?labelSelector=tier!%3Db",
            widgets.path() + "?labelSelector=!canary",
            widgets.path() + "?labelSelector=rank%3E4",
            widgets.path(namespace) + "?labelSelector=tier+in+(a,c),rank+notin+(1,2,3)",
            widgets.path()
                + "?fieldSelector=metadata.name!%3Drandom-1,metadata.namespace%3D"
                + namespace);
    record Pair(String query, String version, Watch theirs, Watch ours) {}
    List<Pair> pairs = new ArrayList<>();
    for (int round = 0; round < 4; round++) {
      String version = version(widgets.create(namespace, "mark-" + round));
      // Later rounds start in the past, so that both servers replay before they follow.
      writes.write(round * 15);
      for (String query : queries) {
        pairs.add(
            new Pair(
                query,
                version,
                cluster.admin().watch(query, "resourceVersion", version),
                round % 2 == 0
                    ? first.api().watch(query, "resourceVersion", version)
                    : second.api().watchWebSocket(query, "resourceVersion", version)));
        Pair direct = pairs.get(pairs.size() - 1);
        pairs.add(
            new Pair(
                query,
                version,
                direct.theirs(),
                chained.api().watch(query, "resourceVersion", version)));
      }
      writes.write(60);
    }
    widgets.create(namespace, "last", LAST);

    for (Pair pair : pairs) {
      try (Watch theirs = pair.theirs();
          Watch ours = pair.ours()) {
        theirs.await("ADDED last");
        ours.await("ADDED last");
        assertThat(theirs.events())
            .extracting(Event::type)
            .contains("ADDED", "MODIFIED", "DELETED");
        assertThat(ours.events())
            .as("%s from %s", pair.query(), pair.version())
            .isEqualTo(theirs.events());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "tier!%3Db,!canary"})
  void aClientThatHopsBetweenReplicasHasNoGapAndNoDuplicate(String selector) {
    String namespace = namespaces.get(0);
    String path = widgets.path(namespace) + "?labelSelector=" + selector;
    writes.write(30);
    Reply list =
        first
            .api()
            .getCaughtUp(path, "resourceVersion", version(widgets.create(namespace, "mark")));
    Map<String, JsonNode> mirror = new TreeMap<>();
    list.items().forEach(item -> mirror.put(Json.name(item), item));
    CompletableFuture<Void> writing =
        CompletableFuture.runAsync(
            () -> {
              writes.write(250);
              widgets.create(namespace, "last", LAST);
            });

    Random random = new Random(SEED);
    List<Event> seen = new ArrayList<>();
    int connections = 0;
    for (String version = list.version(); !mirror.containsKey("last"); connections++) {
      Http replica = List.of(second, chained, first).get(connections % 3).api();
      try (Watch watch =
          random.nextBoolean()
              ? replica.watch(path, "resourceVersion", version)
              : replica.watchWebSocket(path, "resourceVersion", version)) {
        for (Event event : watch.awaitChanges(1).stream().limit(1L + random.nextInt(8)).toList()) {
          assertThat(event.type()).as("%s", event).isNotEqualTo("ERROR");
          mirror.compute(
              event.name(), (name, old) -> event.type().equals("DELETED") ? null : event.object());
          seen.add(event);
          version = event.version();
        }
      }
    }
    writing.join();

    assertThat(connections).isGreaterThan(10);
    assertThat(List.copyOf(mirror.values())).isEqualTo(cluster.admin().get(path).items());
    try (Watch unbroken = cluster.admin().watch(path, "resourceVersion", list.version())) {
      unbroken.await("ADDED last");
      assertThat(seen).isEqualTo(unbroken.events());
    }
  }
}
