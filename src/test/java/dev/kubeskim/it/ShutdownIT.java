package dev.kubeskim.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Multiplexed;
import dev.kubeskim.testbed.Pipeline;
import dev.kubeskim.testbed.RawReply;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.ScriptedWidgets;
import dev.kubeskim.testbed.Skim;
import dev.kubeskim.testbed.SlowRead;
import dev.kubeskim.testbed.Watch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

@Order(6)
class ShutdownIT {
  /** What a JVM exits with after SIGTERM. */
  private static final int TERMINATED = 143;

  private static final String GAVE_UP = "Timed out waiting";

  @AutoClose private final ScriptedWidgets widgets = new ScriptedWidgets();
  private final int count = SlowRead.fill(widgets, "large");

  @Test
  void sigtermTurnsUnreadyThenEndsWatchesThenFinishesReadsThenExits() {
    String quiet = widgets.path("default");
    try (Skim skim = Skim.on(widgets).set("quarkus.shutdown.delay", "5s").start();
        Watch http = skim.api().watch(quiet);
        Watch socket = skim.api().watchWebSocket(quiet);
        SlowRead inFlight = SlowRead.of(skim.api().uri(widgets.path()))) {
      CompletableFuture<Reply> held =
          skim.api()
              .withHeader("If-None-Match", skim.api().get(quiet).header("ETag"))
              .getAsync(quiet, "waitSeconds", "600");
      skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isOne());
      assertThat(skim.api().get(quiet).ok().header("Connection")).isNull();

      skim.terminate();

      skim.eventually(() -> skim.management().get("/q/health/ready").expect(503));
      skim.management().get("/q/health/live").ok();
      skim.api().get(quiet).ok();
      // Clients are sent to other replicas. That the watches are open shows that the delay is on.
      skim.eventually(
          () -> assertThat(skim.api().get(quiet).ok().header("Connection")).isEqualTo("close"));
      assertThat(List.of(http, socket)).allMatch(Watch::isOpen);

      for (Watch watch : List.of(http, socket)) {
        assertThat(watch.awaitEnd()).isEqualTo(Watch.End.CLEAN);
        assertThat(watch.changes()).isEmpty();
      }
      held.join().expect(304);
      assertThat(Json.parse(inFlight.finish()).path("items").size()).isEqualTo(count);

      assertThat(skim.process().awaitExit().status()).isEqualTo(TERMINATED);
      assertThat(skim.log()).doesNotContain(" ERROR ", GAVE_UP);
    }
  }

  @Test
  void anAnswerOfOneWriteIsWaitedForToo() throws IOException {
    widgets.putMany("short", 4, i -> Map.of("spec", "x".repeat(110_000)));
    try (Skim skim = Skim.on(widgets).set("quarkus.shutdown.timeout", "1m").start();
        Watch watch = skim.api().watch(widgets.path("default"));
        Socket slow = Pipeline.open(skim.api(), Crowd.get(widgets.path("short")))) {
      skim.eventually(() -> assertThat(skim.metric("skim_buffered_bytes")).isGreaterThan(400_000));

      skim.terminate();
      watch.awaitEnd();
      Eventually.await()
          .during(Duration.ofSeconds(2))
          .failFast(() -> !skim.process().isAlive())
          .until(() -> true);

      assertThat(Json.parse(RawReply.first(slow).text()).path("items")).hasSize(4);
      assertThat(skim.process().awaitExit().status()).isEqualTo(TERMINATED);
      assertThat(skim.log()).doesNotContain(GAVE_UP);
    }
  }

  /** With so few streams, one ends each second, oldest first. The crowd keeps the drain going. */
  @Test
  void aDrainLetsStreamsAndTheirConnectionsGoInTurnWhileTheOthersGetEvents() throws IOException {
    Path folder = Scratch.folder("snapshots");
    try (ScriptedWidgets few = new ScriptedWidgets();
        Skim skim =
            Skim.on(few)
                .set("skim.drain", "1h")
                .set("skim.heartbeat", "1h")
                .set("skim.snapshot-dir", folder)
                .start();
        Multiplexed http2 = new Multiplexed(skim.api());
        Socket keptAlive =
            Pipeline.open(
                skim.api(),
                "GET " + few.path() + "?watch=true HTTP/1.1\r\nHost: localhost\r\n\r\n")) {
      skim.eventually(() -> assertThat(skim.metric("skim_resource_watchers")).isOne());
      CompletableFuture<Reply> held =
          skim.api()
              .withHeader("If-None-Match", skim.api().get(few.path()).header("ETag"))
              .getAsync(few.path(), "waitSeconds", "600");
      skim.eventually(() -> assertThat(skim.metric("skim_resource_held_requests")).isOne());
      Multiplexed.Stream first = http2.get(few.path() + "?watch=true");
      CompletableFuture<Long> goAway = new CompletableFuture<>();
      first
          .response()
          .request()
          .connection()
          .goAwayHandler(it -> goAway.complete(it.getErrorCode()));
      List<Multiplexed.Stream> crowd =
          Stream.generate(() -> http2.get(few.path() + "?watch=true")).limit(60).toList();

      try (Watch last = skim.api().watch(few.path())) {
        skim.terminate();

        assertThat(Pipeline.rest(keptAlive)).endsWith("\r\n0\r\n\r\n");
        assertThat(held.join().expect(304).header("Connection")).isEqualTo("close");
        assertThat(first.finish()).isPresent();
        skim.eventually(() -> assertThat(goAway).isCompletedWithValue(0L));

        Reply latecomer = skim.api().get(few.path(), "watch", "true").expect(503);
        assertThat(latecomer.header("Retry-After")).isEqualTo("1");
        assertThat(latecomer.header("Connection")).isEqualTo("close");
        assertThat(crowd.get(0).finish()).as("a stream that outlasts the GOAWAY").isPresent();

        few.put("default", "written-in-the-drain", "{}");
        last.await(event -> event.name().equals("written-in-the-drain"));
        skim.api().get(few.path()).ok();
        crowd.forEach(stream -> stream.response().request().reset());
        assertThat(last.awaitEnd()).isEqualTo(Watch.End.CLEAN);
      }

      assertThat(skim.process().awaitExit().status()).isEqualTo(TERMINATED);
      assertThat(skim.log()).doesNotContain(" ERROR ", GAVE_UP);
      try (Stream<Path> files = Files.list(folder)) {
        assertThat(files)
            .anySatisfy(
                file -> assertThat(file).content(ISO_8859_1).contains("written-in-the-drain"));
      }
    }
  }

  /** The timeout that is set is the longer, since only a lower bound holds on any machine. */
  @Test
  void aClientThatNeverReadsIsWaitedForUntilTheTimeoutAndThenCutOff() {
    try (ScriptedWidgets others = new ScriptedWidgets()) {
      SlowRead.fill(others, "large");
      try (Skim usual = Skim.on(widgets).start();
          Skim patient = Skim.on(others).set("quarkus.shutdown.timeout", "14s").start();
          SlowRead stuckOnUsual = SlowRead.of(usual.api().uri(widgets.path()));
          SlowRead stuckOnPatient = SlowRead.of(patient.api().uri(others.path()))) {
        long signalled = System.nanoTime();
        usual.terminate();
        patient.terminate();

        assertGivesUp(usual, stuckOnUsual, signalled, Duration.ofSeconds(10));
        assertGivesUp(patient, stuckOnPatient, signalled, Duration.ofSeconds(14));
      }
    }
  }

  private static void assertGivesUp(Skim skim, SlowRead stuck, long signalled, Duration timeout) {
    // Less than a pod's 30 s of grace, after which a stalled client is cut off in any case.
    Duration left = Duration.ofSeconds(28).minus(since(signalled));
    assertThat(skim.process().awaitExit(left).status()).isEqualTo(TERMINATED);
    assertThat(since(signalled)).isGreaterThanOrEqualTo(timeout);
    assertThat(skim.log()).containsOnlyOnce(GAVE_UP);
    assertThatThrownBy(stuck::finish).isInstanceOf(UncheckedIOException.class);
  }

  private static Duration since(long nanoTime) {
    return Duration.ofNanos(System.nanoTime() - nanoTime);
  }
}
