package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.version;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Resource;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import dev.kubeskim.testbed.Watch.Event;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Many watchers, some of which do not read, on a heap that cannot hold what they are owed. */
class FanOutIT {
  private static final int WRITERS = 4;
  private static final int UPDATES = 10_000;
  private static final int HEAP_BYTES = 48 << 20;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static Resource configMaps;
  private static String namespace;
  private static Crd widgets;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    configMaps = cluster.configMaps();
    namespace = cluster.namespace();
    widgets = cluster.crd().install();
    skim =
        Skim.on(cluster)
            .resource("maps", configMaps, "namespaces=" + namespace)
            .resource("widgets", widgets, "max-bytes=8M")
            .javaOpts("-XX:TieredStopAtLevel=1 -Xmx" + HEAP_BYTES)
            .start();
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void aWatcherThatNeverReadsIsCutOffWhileTheOthersGetEveryEvent() throws IOException {
    Map<String, ?> padded = Map.of("data", Map.of("padding", "x".repeat(HEAP_BYTES / UPDATES)));
    configMaps.createMany(namespace, WRITERS, i -> padded);
    String start = version(configMaps.create(namespace, "mark"));
    String path = configMaps.path(namespace) + "?resourceVersion=" + start;
    try (Socket stuck = new Socket(InetAddress.getLoopbackAddress(), skim.api().port());
        Watch whole = skim.api().watch(path);
        Watch slim = skim.api().watchWebSocket(path, "fields", "data.serial")) {
      stuck
          .getOutputStream()
          .write(
              "GET %s&watch=true HTTP/1.1\r\nHost: localhost\r\n\r\n"
                  .formatted(path)
                  .getBytes(UTF_8));
      awaitWatchers("maps", 3);

      List<String> written = updateConfigMaps();

      for (Watch watch : List.of(whole, slim)) {
        assertThat(watch.awaitChanges(UPDATES).stream().map(Event::version).toList())
            .isEqualTo(written);
      }
      awaitWatchers("maps", 2);
      assertThat(List.of(whole, slim)).allMatch(Watch::isOpen);
      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
    }
  }

  @Test
  void aWatcherThatFallsBehindTheLogGetsAnUnbrokenRunAndThen410() throws Exception {
    String padding = "x".repeat(400_000);
    String start =
        version(widgets.create(namespace, "large", Map.of("spec", Map.of("padding", padding))));
    URI uri =
        skim.api()
            .uri(
                widgets.path(), "watch", "true", "resourceVersion", start, "timeoutSeconds", "240");
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    try (Stream<String> body =
        client.send(HttpRequest.newBuilder(uri).build(), BodyHandlers.ofLines()).body()) {
      Iterator<JsonNode> slow = body.map(line -> Json.parse(line).get("object")).iterator();
      List<String> written = new ArrayList<>();
      List<JsonNode> objects = new ArrayList<>();
      for (int i = 0; i < 60; i++) {
        written.add(
            version(widgets.patch(namespace, "large", Map.of("spec", Map.of("serial", i)))));
        // One event in four: enough not to be cut off, however long the writes take.
        if (i % 4 == 0 && slow.hasNext()) {
          objects.add(slow.next());
        }
      }
      slow.forEachRemaining(objects::add);

      int delivered = objects.size() - 1;
      assertThat(objects.get(delivered).path("code").asInt()).isEqualTo(410);
      assertThat(objects.subList(0, delivered))
          .map(Json::version)
          .isNotEmpty()
          .isEqualTo(written.subList(0, delivered));
    }
  }

  @Test
  void theApiserverSeesOneWatchForAllClients() {
    String quiet = cluster.namespace();
    String path = widgets.path(quiet);
    List<Watch> watches =
        IntStream.range(0, 200)
            .mapToObj(
                i ->
                    i % 2 == 0
                        ? skim.api().watch(path, "labelSelector", "shard!=" + i)
                        : skim.api().watchWebSocket(path))
            .toList();
    try {
      widgets.create(quiet, "news");
      watches.forEach(watch -> watch.await("ADDED news"));

      awaitWatchers("widgets", watches.size());
      eventually(
          () ->
              assertThat(
                      cluster
                          .metrics()
                          .value(
                              "apiserver_longrunning_requests",
                              "group",
                              widgets.group(),
                              "verb",
                              "WATCH"))
                  .isOne());
    } finally {
      watches.forEach(Watch::close);
    }
    awaitWatchers("widgets", 0);
  }

  /** Returns the versions written, in order. */
  private static List<String> updateConfigMaps() {
    List<CompletableFuture<List<String>>> writers =
        IntStream.range(0, WRITERS)
            .mapToObj(
                writer ->
                    CompletableFuture.supplyAsync(
                        () -> update("object-%05d".formatted(writer)),
                        task -> new Thread(task).start()))
            .toList();
    return writers.stream()
        .flatMap(writer -> writer.join().stream())
        .sorted(Comparator.comparing(Long::valueOf))
        .toList();
  }

  private static List<String> update(String name) {
    return IntStream.range(0, UPDATES / WRITERS)
        .mapToObj(
            i ->
                version(
                    configMaps.patch(namespace, name, Map.of("data", Map.of("serial", "" + i)))))
        .toList();
  }

  private static void awaitWatchers(String resource, int count) {
    skim.eventually(
        () ->
            assertThat(skim.metric("skim_resource_watchers", "resource", resource))
                .isEqualTo(count));
  }
}
