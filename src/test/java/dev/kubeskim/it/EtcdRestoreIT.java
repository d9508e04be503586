package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Freshness;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.nio.file.Path;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * etcd is restored from a backup while three processes are cut off. Each has four caches, which the
 * restore makes wrong in four ways. A watch from their old versions would mend none of them.
 */
@Order(1)
class EtcdRestoreIT {
  /** How a process's versions stand to etcd's when it gets through again. */
  enum Position {
    /** New writes have passed its versions. */
    OVERTAKEN,
    /** The same, but it was stopped before the restore, and has started from its disk snapshot. */
    OVERTAKEN_ON_DISK,
    /** New writes have not reached its versions. */
    AHEAD
  }

  /** How a cache differs from the restored etcd. */
  enum Damage {
    LOST_CREATE_AND_DELETE(""),
    /** Nothing was lost. But an update after the restore has a version below the cache's. */
    UPDATE_BELOW_OUR_VERSION(""),
    LOST_DELETE("tier=web"),
    /** The cache never held the object. */
    LOST_DELETE_BEFORE_THE_FIRST_LIST("tier=web");

    final String selector;

    Damage(String selector) {
      this.selector = selector;
    }

    String cache() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** Neither the first nor the last, by name or by version. It has {@code tier=web}. */
  private static final String VICTIM = "object-00008";

  /** More than an apiserver writes by itself while it starts and the test runs. */
  private static final int MARGIN = 60;

  private static final Map<Damage, Crd> resources = new EnumMap<>(Damage.class);
  private static final Map<Position, Replica> replicas = new EnumMap<>(Position.class);
  @AutoClose private static ControlPlane cluster;
  private static String namespace;
  private static Instant reconnected;

  @BeforeAll
  static void restore() {
    cluster = ControlPlane.start();
    namespace = cluster.namespace();
    for (Damage damage : Damage.values()) {
      Crd widgets = cluster.crd().install();
      widgets.createMany(
          namespace,
          20,
          i -> "{'metadata': {'labels': {'tier': '%s'}}}".formatted(i % 2 == 0 ? "web" : "db"));
      resources.put(damage, widgets);
    }
    Path backup = cluster.backUpEtcd();

    resources.get(Damage.LOST_DELETE_BEFORE_THE_FIRST_LIST).delete(namespace, VICTIM);
    advanceTo(clusterVersion() + MARGIN);
    Replica overtaken = start(Position.OVERTAKEN);
    Replica onDisk = start(Position.OVERTAKEN_ON_DISK);
    resources.get(Damage.LOST_CREATE_AND_DELETE).create(namespace, "ghost");
    resources.get(Damage.LOST_CREATE_AND_DELETE).delete(namespace, VICTIM);
    resources.get(Damage.LOST_DELETE).delete(namespace, VICTIM);
    overtaken.cutOff();
    onDisk.cutOff();
    onDisk.stop();
    long overtaking = clusterVersion() + 10;
    advanceTo(overtaking + MARGIN);
    Replica ahead = start(Position.AHEAD);
    ahead.cutOff();

    cluster.restoreEtcd(backup);
    // A CRD's watch cache begins at its first request. A late one would refuse the old versions.
    for (Crd widgets : resources.values()) {
      Eventually.eventually(() -> cluster.admin().get(widgets.path(), "resourceVersion", "0").ok());
    }
    JsonNode updated =
        resources.get(Damage.UPDATE_BELOW_OUR_VERSION).patch(namespace, VICTIM, "{'spec': {}}");
    advanceTo(overtaking);
    onDisk.startAgain();

    for (Replica replica : replicas.values()) {
      assertThat(replica.versions().getMin()).isGreaterThan(Long.parseLong(Json.version(updated)));
      if (replica == ahead) {
        assertThat(replica.versions().getMin()).isGreaterThan(clusterVersion() + MARGIN / 2);
      } else {
        assertThat(replica.versions().getMax()).isLessThan(clusterVersion());
      }
      replica.openWatches();
    }
    replicas.values().forEach(Replica::reconnect);
    reconnected = Instant.now();
  }

  @AfterAll
  static void stopReplicas() {
    replicas.values().forEach(Replica::close);
  }

  static Stream<Arguments> caches() {
    return replicas.keySet().stream()
        .flatMap(position -> Stream.of(Damage.values()).map(each -> Arguments.of(position, each)));
  }

  @ParameterizedTest(name = "{0}, {1}")
  @MethodSource("caches")
  void isRightOnceItClaimsToBeFreshAndEndsItsWatches(Position position, Damage damage) {
    Replica replica = replicas.get(position);
    Crd widgets = resources.get(damage);

    replica.skim.eventually(
        () -> {
          Freshness claim = Freshness.of(Instant.now(), replica.list(damage));
          assertThat(claim.completeUntil()).isAfter(reconnected);
          assertThat(claim.warned()).isFalse();
        });

    assertThat(identities(replica.list(damage)))
        .as("%s, %s%n%s", position, damage, replica.skim.log())
        .isEqualTo(
            identities(cluster.admin().get(widgets.path(), "labelSelector", damage.selector)));
    Watch watch = replica.watches.get(damage);
    Eventually.await().until(() -> !watch.changes().isEmpty());
    assertThat(watch.summaries())
        .as("%s, %s%n%s", position, damage, replica.skim.log())
        .containsExactly("ERROR 410");
    assertThat(watch.awaitEnd()).isEqualTo(Watch.End.CLEAN);
  }

  private static List<String> identities(Reply list) {
    return list.items().stream().map(item -> Json.name(item) + "@" + Json.version(item)).toList();
  }

  private static Replica start(Position position) {
    Replica replica = new Replica(position);
    replicas.put(position, replica);
    return replica;
  }

  private static long clusterVersion() {
    return Long.parseLong(cluster.admin().get("/api/v1/namespaces", "limit", "1").version());
  }

  /** Writes to a resource that nobody caches. */
  private static void advanceTo(long version) {
    int writes = (int) (version - clusterVersion());
    cluster.configMaps().createMany(cluster.namespace(), writes, i -> "{}");
  }

  /** A process with a network of its own. */
  private static final class Replica {
    private final Relay relay = Relay.to(cluster);
    private final Skim.Builder builder = Skim.on(relay.kubeconfig()).set("skim.heartbeat", "5s");
    private final Map<Damage, Watch> watches = new EnumMap<>(Damage.class);
    private Skim skim;

    Replica(Position position) {
      resources.forEach(
          (damage, widgets) -> {
            builder.resource(damage.cache(), widgets);
            if (!damage.selector.isEmpty()) {
              builder.resource(damage.cache(), widgets, "label-selector=" + damage.selector);
            }
          });
      if (position == Position.OVERTAKEN_ON_DISK) {
        builder.set("skim.snapshot-dir", Scratch.folder("snapshots"));
      }
      skim = builder.start();
    }

    /**
     * Once it has every write. Unlike a refusal, a silent network lets little back-off build up.
     */
    void cutOff() {
      resources.forEach(
          (damage, widgets) ->
              skim.awaitEqualTo(widgets, widgets.path(), "labelSelector", damage.selector));
      relay.blackhole();
    }

    void stop() {
      skim.terminate();
      skim.process().awaitExit();
    }

    /** With no way to the apiserver, so what it serves is from the disk. */
    void startAgain() {
      skim = builder.startUnready();
      skim.eventually(this::versions);
    }

    Reply list(Damage damage) {
      return skim.api().get(resources.get(damage).path()).ok();
    }

    LongSummaryStatistics versions() {
      return Stream.of(Damage.values())
          .mapToLong(damage -> Long.parseLong(list(damage).version()))
          .summaryStatistics();
    }

    void openWatches() {
      resources.forEach(
          (damage, widgets) ->
              watches.put(
                  damage,
                  skim.api().watch(widgets.path(), "resourceVersion", list(damage).version())));
    }

    void reconnect() {
      relay.refuse();
      relay.thaw();
    }

    void close() {
      watches.values().forEach(Watch::close);
      skim.close();
      relay.close();
    }
  }
}
