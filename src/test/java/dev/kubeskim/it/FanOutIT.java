package dev.kubeskim.it;

import static dev.kubeskim.testbed.Eventually.eventually;
import static dev.kubeskim.testbed.Json.version;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import dev.kubeskim.testbed.Watch.Event;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Many watchers, some of which do not read, on a heap that cannot hold what they are owed. */
@Order(3)
class FanOutIT {
  private static final int OBJECTS = 4;
  private static final int UPDATES = 10_000;
  private static final int HEAP_BYTES = 48 << 20;

  /** So few that the change log holds them, and a watcher that reads never falls out of it. */
  private static final int UPDATES_AT_ONCE = 200;

  private static final ControlPlane cluster = ControlPlane.shared();
  private static String namespace;
  private static Crd widgets;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    namespace = cluster.namespace();
    widgets = cluster.crd().install();
    skim =
        Skim.on(cluster)
            .resource("widgets", widgets, "max-bytes=8M")
            .javaOpts("-Xmx" + HEAP_BYTES)
            .start();
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void aWatcherThatNeverReadsIsCutOffWhileTheOthersGetEveryEvent() throws IOException {
    try (ScriptedWidgets busy = new ScriptedWidgets();
        Skim server = Skim.on(busy).javaOpts("-Xmx" + HEAP_BYTES).start()) {
      busy.putMany(namespace, OBJECTS, FanOutIT::padded);
      server.awaitCaughtUp(busy);
      String path = busy.path(namespace) + "?resourceVersion=" + busy.version();
      try (Socket stuck =
              Pipeline.open(
                  server.api(),
                  "GET %s&watch=true HTTP/1.1\r\nHost: localhost\r\n\r\n".formatted(path));
          Watch whole = server.api().watch(path);
          Watch slim = server.api().watchWebSocket(path, "fields", "data.serial")) {
        awaitWatchers(server, 3);

        List<String> written = new ArrayList<>();
        for (int serial = OBJECTS; written.size() < UPDATES; serial++) {
          written.add(
              busy.put(namespace, "object-%05d".formatted(serial % OBJECTS), padded(serial)));
          if (written.size() % UPDATES_AT_ONCE == 0) {
            whole.awaitChanges(written.size());
            slim.awaitChanges(written.size());
          }
        }

        for (Watch watch : List.of(whole, slim)) {
          assertThat(watch.awaitChanges(UPDATES).stream().map(Event::version).toList())
              .isEqualTo(written);
        }
        awaitWatchers(server, 2);
        assertThat(List.of(whole, slim)).allMatch(Watch::isOpen);
        server.eventually(() -> assertThat(server.metric("skim_buffered_bytes")).isZero());
      }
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
            widgets.patchForVersion(namespace, "large", Map.of("spec", Map.of("serial", i))));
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

      awaitWatchers(skim, watches.size());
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
    awaitWatchers(skim, 0);
  }

  /** All the updates together come to more than the heap. */
  private static Object padded(int serial) {
    return Map.of("data", Map.of("padding", "x".repeat(HEAP_BYTES / UPDATES), "serial", serial));
  }

  private static void awaitWatchers(Skim server, int count) {
    server.eventually(() -> assertThat(server.metric("skim_resource_watchers")).isEqualTo(count));
  }
}
