package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Crowds;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Frames;
import dev.kubeskim.testbed.Http;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.Watch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever a crowd of connections holds, the service lives, and serves the other clients. */
@Order(1)
class ClientMemoryIT {
  private static final int OBJECTS = 1000;

  /** What the connections of the test's own clients may come to. */
  private static final int AT_REST_BYTES = 100_000;

  @AutoClose private static final ScriptedWidgets widgets = new ScriptedWidgets();
  @AutoClose private static final ScriptedWidgets widgetsOfSecure = new ScriptedWidgets();
  private static final String LIST = widgets.path("full");

  // Both have the heap that the manifests give, and most of their max-bytes in use.
  @AutoClose private static Skim plain;
  @AutoClose private static Skim secure;

  @BeforeAll
  static void start() {
    for (ScriptedWidgets upstream : List.of(widgets, widgetsOfSecure)) {
      upstream.putMany("full", OBJECTS, i -> Map.of("spec", "x".repeat(1000)));
      upstream.putMany("other", 10, i -> Map.of("spec", "x".repeat(1_000_000)));
    }
    plain = Skim.on(widgets).javaOpts("-Xmx64m").startUnready();
    secure = Skim.on(widgetsOfSecure).tls().javaOpts("-Xmx64m").start();
    plain.awaitReady();
  }

  @AfterEach
  void everythingIsGivenBack() {
    for (Skim skim : List.of(plain, secure)) {
      skim.eventually(
          () -> {
            assertThat(skim.metric("skim_buffered_bytes")).isZero();
            assertThat(skim.metric("skim_client_memory_bytes")).isBetween(0.0, 1.0 * AT_REST_BYTES);
          });
      assertThat(skim.log()).doesNotContain("ERROR", "Exception", "\tat ");
    }
  }

  @ParameterizedTest
  @EnumSource(
      names = {"WATCHES", "COSTLY_SORTS"},
      mode = EnumSource.Mode.EXCLUDE)
  void othersAreServedBesideACrowd(Crowds kind) {
    outlast(plain, widgets, kind);
  }

  @ParameterizedTest
  @EnumSource(names = {"UNFINISHED_HUGE_HEADERS", "UNFINISHED_LONG_HEADERS", "HTTP2_UNREAD_LISTS"})
  void othersAreServedBesideACrowdOverTls(Crowds kind) {
    outlast(secure, widgetsOfSecure, kind);
  }

  private static void outlast(Skim skim, ScriptedWidgets upstream, Crowds kind) {
    String own = upstream.path("own");
    try (Watch earlier = skim.api().watch(own);
        Crowd crowd = Crowd.at(skim)) {
      kind.gather(crowd, LIST);
      skim.eventually(() -> assertThat(unreadBytes(skim.api())).isZero());

      skim.eventually(() -> assertThat(skim.api().get(LIST).items()).hasSize(OBJECTS));
      String name = Scratch.name("after");
      upstream.put("own", name, Map.of());
      earlier.await("ADDED " + name);
      skim.eventually(() -> skim.management().get("/q/health/live").ok());
    }
  }

  @Test
  void theManagementPortIsCountedToo() {
    try (Crowd crowd = Crowd.at(plain.management())) {
      crowd.send(
          12, "POST /q/health HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n");
      crowd.sendMore(new byte[8_000_000]);
      crowd.send(200, Crowd.head("/q/health", "a:\r\n".repeat(6_000) + "b:"));

      plain.eventually(() -> plain.management().get("/q/health/live").ok());
    }
  }

  @Test
  void unreadDocumentsAreCountedAndHoldNoThread() {
    try (Crowd api = Crowd.at(plain).send(20, Frames.withNoWindow().gets(100, "/openapi.yaml"));
        Crowd scrapes = Crowd.at(plain.management())) {
      scrapes.send(50, Frames.withNoWindow().gets(100, "/q/metrics"));
      scrapes.send(40, Crowd.get("/q/metrics").repeat(200));

      plain.eventually(
          () -> assertThat(unreadBytes(plain.api()) + unreadBytes(plain.management())).isZero());
      plain.eventually(() -> plain.management().get("/q/health/live").ok());
    }
  }

  @Test
  void watchesTakeTheMemoryOfOldPagesAndThenAreRefusedWhileListsAreServed() throws IOException {
    String other = widgets.path("other");
    String token = plain.api().get(other, "limit", "9").json().at("/metadata/continue").asText();
    widgets.putMany("other", 10, i -> Map.of("spec", "y".repeat(1_000_000)));
    plain.awaitCaughtUp(widgets);
    plain.api().get(other, "continue", token).ok();
    List<Socket> watches = new ArrayList<>();
    try {
      Socket last;
      do {
        last = Pipeline.send(plain.api(), LIST + "?watch=true&labelSelector=nothing", 1);
        watches.add(last);
      } while (new String(last.getInputStream().readNBytes(12), UTF_8).endsWith("200"));

      assertThat(Pipeline.rest(last)).contains("Retry-After: 1", "memory for clients", "429");
      assertThat(watches).hasSizeGreaterThan(3000);
      plain.eventually(() -> plain.api().get(other, "continue", token).failure(410));
      plain.eventually(() -> assertThat(plain.api().get(LIST).items()).hasSize(OBJECTS));
    } finally {
      for (Socket watch : watches) {
        watch.close();
      }
    }
  }

  @Test
  void stalledClientsAreShedAndGetsAreNeverRefused() {
    double shed = plain.metrics().sum("skim_clients_shed_total");
    try (Crowd crowd = Crowd.at(plain)) {
      crowd.send(900, Crowd.get(widgets.path("other"))).statuses();

      plain.api().get(LIST + "/object-00000").ok();
      // Sooner than the deadline, which would end them all.
      Eventually.await()
          .atMost(Duration.ofSeconds(20))
          .ignoreExceptionsInstanceOf(UncheckedIOException.class)
          .until(() -> plain.metric("skim_buffered_bytes") <= 24 << 20);
      for (int i = 0; i < 20; i++) {
        assertThat(plain.api().get(LIST).items()).hasSize(OBJECTS);
      }
      assertThat(plain.metric("skim_clients_shed_total")).isGreaterThan(shed);
    }
  }

  @Test
  void theKernelHoldsLittleForAStalledClient() throws IOException {
    try (Socket client = Pipeline.send(plain.api(), widgets.path("other"), 1)) {
      assertThat(client.getInputStream().read()).isPositive();
      Eventually.await()
          .during(Duration.ofMillis(500))
          .untilAsserted(() -> assertThat(sendQueue(client)).isBetween(1L, 128L << 10));
    }
  }

  /** The bytes that the kernel holds for a client, on the server's side of its connection. */
  private static long sendQueue(Socket client) throws IOException {
    String remote = ":%04X".formatted(client.getLocalPort());
    return sockets(client.getPort()).stream()
        .filter(fields -> fields[2].endsWith(remote))
        .mapToLong(fields -> Long.parseLong(fields[4].substring(0, 8), 16))
        .sum();
  }

  /** What clients have sent and kube-skim has not yet read, or accepted. */
  private static long unreadBytes(Http server) throws IOException {
    return sockets(server.port()).stream()
        .mapToLong(fields -> Long.parseLong(fields[4].substring(9), 16))
        .sum();
  }

  /** The kernel's lines on the sockets of a server's port. */
  private static List<String[]> sockets(int port) throws IOException {
    String local = ":%04X".formatted(port);
    List<String[]> sockets = new ArrayList<>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] fields = line.strip().split(" +", -1);
        if (fields[1].endsWith(local)) {
          sockets.add(fields);
        }
      }
    }
    return sockets;
  }
}
