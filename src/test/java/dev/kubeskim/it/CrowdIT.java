package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Crowds whose answers come to more than the heap are served or refused, and the service lives. */
class CrowdIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final Crd widgets = cluster.crd().install();
  private static final String small = cluster.namespace();
  private static final String large = cluster.namespace();

  /** Made anew for each request, and just short enough to be kept in memory. */
  private static final String PAGE = widgets.path(small) + "?fields=spec&limit=50";

  /** With the default limits, and the heap that the manifests give. */
  @AutoClose
  private final Skim skim =
      Skim.on(cluster)
          .resource("widgets", widgets)
          .javaOpts("-XX:TieredStopAtLevel=1 -Xmx64m")
          .start();

  private final List<Socket> clients = new ArrayList<>();

  @BeforeAll
  static void fill() {
    widgets.createMany(small, 51, i -> Map.of("spec", noise(i, 10_000)));
    widgets.createMany(large, 2, i -> Map.of("spec", noise(i, 1_000_000)));
  }

  @AfterEach
  void everythingIsGivenBack() throws IOException {
    for (Socket client : clients) {
      client.close();
    }
    skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isZero());
    assertThat(skim.api().get(PAGE).items()).hasSize(50);
  }

  @Test
  void slowClientsOfAPage() throws IOException {
    stall(PAGE, 160);
  }

  @Test
  void slowClientsOfLargeObjectsThatAreCutToFields() throws IOException {
    stall(widgets.path(large) + "?fields=spec", 80);
  }

  @ParameterizedTest
  @ValueSource(strings = {"identity", "gzip"})
  void aBurstForAPage(String encoding) throws IOException {
    for (int i = 0; i < 400; i++) {
      clients.add(Pipeline.send(skim.api(), PAGE, 1, "Accept-Encoding: " + encoding));
    }

    assertServedOrRefused();
  }

  @Test
  void longPollsOfManyQuestionsThatOneWriteEnds() throws IOException {
    String namespace = cluster.namespace();
    widgets.createMany(namespace, 50, i -> Map.of("spec", noise(i, 10_000)));
    skim.awaitEqualTo(widgets);
    String list = widgets.path(namespace) + "?fields=spec";
    String unchanged = "If-None-Match: " + skim.api().get(list).header("ETag");
    for (int i = 0; i < 400; i++) {
      String query = list + "&waitSeconds=600&labelSelector=!unused-" + i;
      clients.add(Pipeline.send(skim.api(), query, 1, unchanged));
    }
    skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isEqualTo(400));

    widgets.delete(namespace, "object-00000");

    assertServedOrRefused();
  }

  /** Each client asks for more than the kernel buffers, and takes none of it. */
  private void stall(String query, int count) throws IOException {
    for (int i = 0; i < count; i++) {
      clients.add(Pipeline.send(skim.api(), query, 12));
    }

    assertServedOrRefused();
    AtomicReference<Double> last = new AtomicReference<>(0.0);
    Eventually.await()
        .during(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              double buffered = skim.metric("skim_buffered_bytes");
              assertThat(buffered).isEqualTo(last.getAndSet(buffered)).isPositive();
            });
  }

  private void assertServedOrRefused() throws IOException {
    List<String> statuses = new ArrayList<>();
    for (Socket client : clients) {
      statuses.add(new String(client.getInputStream().readNBytes(12), ISO_8859_1));
    }
    assertThat(statuses).contains("HTTP/1.1 200").isSubsetOf("HTTP/1.1 200", "HTTP/1.1 429");
  }

  /** Text that takes a while to compress. */
  private static String noise(int seed, int length) {
    byte[] bytes = new byte[length / 2];
    new Random(seed).nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
