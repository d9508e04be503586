package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A client reads its own writes. The cache's watch takes a slow way, and the writes a quick one.
 */
class OwnWritesIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final int WRITERS = 10;
  private static final Crd widgets = cluster.crd().install();
  private static final Crd gold = cluster.crd().install();
  private static final String home = cluster.namespace();
  private static final Resource maps = cluster.configMaps();

  @AutoClose private static final Relay watches = Relay.to(cluster);
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets)
            .resource("gold", gold, "label-selector=tier=gold")
            .resource("maps", maps, "namespaces=" + home)
            .set("skim.upstream", watches.url())
            .set("skim.upstream-ca", cluster.authority())
            .set("skim.forward", "all")
            .set("quarkus.vertx.event-loops-pool-size", 2)
            .start();
  }

  @BeforeEach
  void delayTheWatches() {
    watches.thaw();
    watches.delay(Duration.ofMillis(60));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 60})
  void aThousandWritesAreEachSeenAtOnce(int delayMillis) {
    watches.delay(Duration.ofMillis(delayMillis));
    String namespace = cluster.namespace();
    ExecutorService threads = Executors.newFixedThreadPool(WRITERS);
    try {
      IntStream.range(0, 250)
          .mapToObj(
              i -> CompletableFuture.runAsync(() -> writeFourTimes(namespace, "w" + i), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      threads.shutdownNow();
    }
  }

  private static void writeFourTimes(String namespace, String name) {
    String path = widgets.path(namespace, name);
    Reply created = seen(skim.api().post(widgets.path(namespace), object(widgets, name, "{}")));
    assertThat(cached(path).version()).isEqualTo(created.version());
    Reply patched = seen(skim.api().patch(path, "{'spec': {'size': 1}}"));
    ObjectNode copy = (ObjectNode) cached(path).json();
    assertThat(Json.version(copy)).isEqualTo(patched.version());
    Reply updated = seen(skim.api().put(path, copy.put("spec", 2)));
    assertThat(
            cached(widgets.path(namespace) + "?fieldSelector=metadata.name%3D" + name)
                .items()
                .stream()
                .map(Json::version))
        .containsExactly(updated.version());
    seen(skim.api().delete(path));
    cached(path).failure(404);
  }

  @Test
  void anObjectThatEntersOrLeavesTheSelectorIsSeenToAndOneOutsideItIsNotWaitedFor() {
    String list = gold.path(home) + "?labelSelector=tier%3Dgold";

    seen(skim.api().post(gold.path(home), object(gold, "a", "{}")));
    seen(skim.api().patch(gold.path(home, "a"), "{'metadata': {'labels': {'tier': 'gold'}}}"));
    assertThat(cached(list).names()).containsExactly("a");
    seen(skim.api().patch(gold.path(home, "a"), "{'metadata': {'labels': {'tier': 'tin'}}}"));
    assertThat(cached(list).names()).isEmpty();
  }

  @Test
  void everyWayToDeleteIsSeen() {
    String namespace = cluster.namespace();
    String list = widgets.path(namespace);
    String kept = widgets.path(namespace, "kept");
    for (String name : List.of("a", "b")) {
      seen(skim.api().post(list, object(widgets, name, "{}")));
    }
    seen(
        skim.api().post(list, object(widgets, "kept", "{'metadata': {'finalizers': ['a.io/b']}}")));

    seen(skim.api().send("DELETE", kept, "application/json", "{\"dryRun\": [\"All\"]}"));
    seen(skim.api().delete(kept + "?dryRun=All"));
    seen(skim.api().delete(list));
    assertThat(cached(list).names()).containsExactly("kept");
    assertThat(cached(kept).text()).contains("deletionTimestamp");
    seen(skim.api().patch(kept, "{'metadata': {'finalizers': null}}"));
    cached(kept).failure(404);
  }

  @Test
  void aClientThatPrefersProtobufAndGzipReadsItsWritesToo() {
    String protobuf = "application/vnd.kubernetes.protobuf";
    Http client =
        skim.api().withHeader("Accept", protobuf + ", */*").withHeader("Accept-Encoding", "gzip");

    Reply created =
        seen(
            client.post(
                maps.path(home),
                object(maps, "a", Map.of("data", Map.of("k", "v".repeat(300_000))))));

    assertThat(cached(maps.path(home, "a")).version()).isEqualTo(created.version());
    assertThat(
            skim.api()
                .withHeader("Accept", protobuf)
                .delete(maps.path(home, "a"))
                .ok()
                .header("Warning"))
        .contains("may not have it yet", "not JSON");
  }

  @Test
  void aWriteThatTheCacheDoesNotGetInTimeIsAnsweredWithAWarning() {
    double before = skim.metric("skim_forward_late_writes_total");
    watches.blackhole();

    Reply created = skim.api().post(widgets.path(home), object(widgets, "late", "{}")).expect(201);

    assertThat(created.header("Warning")).contains("may not have it yet", "3s");
    assertThat(Json.name(created.json())).isEqualTo("late");
    assertThat(skim.metric("skim_forward_late_writes_total")).isEqualTo(before + 1);
    watches.thaw();
    skim.eventually(() -> cached(widgets.path(home, "late")).ok());
  }

  @CanIgnoreReturnValue
  private static Reply seen(Reply write) {
    assertThat(write.ok().headers("Warning")).as("%s", write).isEmpty();
    return write;
  }

  private static Reply cached(String path) {
    Reply reply = skim.api().get(path);
    assertThat(reply.header("Skim-Source")).as("%s", reply).isNull();
    return reply;
  }

  private static ObjectNode object(Resource type, String name, Object body) {
    ObjectNode object =
        ((ObjectNode) Json.json(body))
            .put("apiVersion", type.apiVersion())
            .put("kind", type.kind());
    object.withObjectProperty("metadata").put("name", name);
    return object;
  }
}
