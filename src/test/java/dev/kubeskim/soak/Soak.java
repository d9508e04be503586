package dev.kubeskim.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Crowds;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Skim;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Writes, reads and breaks things for {@code soak.minutes}, then reports. */
class Soak {
  private static final int HEAP_MIB = 64;
  private static final Duration CALM = Duration.ofSeconds(6);

  private final Duration length = Duration.ofMinutes(Long.getLong("soak.minutes", 10));
  private final long seed = Long.getLong("soak.seed", 1);
  private final Random seeds = new Random(seed);
  private final Report report = new Report();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private volatile boolean running = true;

  @Test
  void givesNoWrongAnswer() throws InterruptedException, ExecutionException {
    try (ControlPlane cluster = ControlPlane.start();
        Relay relay = Relay.to(cluster)) {
      Crd widgets = cluster.crd().install();
      Writer writer = new Writer(cluster, widgets, new Random(seeds.nextLong()));
      try (Skim skim =
          Skim.on(relay.kubeconfig())
              .javaOpts("-Xms%dm -Xmx%<dm".formatted(HEAP_MIB))
              .tls()
              .set("skim.heartbeat", "5s")
              .resource("widgets", widgets, "drop=status", "indexes=spec.colour")
              .start()) {
        Judge judge = new Judge(widgets, writer, report);
        List<Future<?>> workers = new ArrayList<>();
        workers.add(repeat(writer::write, Duration.ofMillis(40)));
        for (Reader.Style style : Reader.Style.values()) {
          Reader reader = new Reader(skim.api(), widgets, judge, new Random(seeds.nextLong()));
          workers.add(repeat(() -> reader.read(style), Duration.ofMillis(300)));
        }
        Future<?> verdicts = repeat(judge::checkPending, Duration.ofMillis(100));

        disturb(new Fault.Stage(cluster, relay, widgets), skim, writer, judge);

        running = false;
        verdicts.get();
        for (Future<?> worker : workers) {
          worker.get();
        }
        judge.checkPending();
        skim.awaitEqualTo(widgets);
        report.heap(skim.liveHeap());
        skim.eventually(
            () -> assertThat(skim.metric("skim_client_memory_bytes")).isLessThan(1 << 20));
      }
    } finally {
      running = false;
      threads.shutdownNow();
      System.out.printf(
          "%nSoak of %d min, seed %d, heap %d MiB%n%s", length.toMinutes(), seed, HEAP_MIB, report);
    }
    assertThat(report.wrongAnswers()).as("wrong answers").isZero();
  }

  /**
   * Plays the faults and crowds in shuffled rounds until the time is up, and times each recovery.
   */
  private void disturb(Fault.Stage stage, Skim skim, Writer writer, Judge judge)
      throws InterruptedException {
    Random random = new Random(seeds.nextLong());
    Instant end = Instant.now().plus(length);
    List<Enum<?>> round = new ArrayList<>();
    Thread.sleep(CALM.toMillis());
    while (Instant.now().isBefore(end)) {
      report.heap(skim.liveHeap());
      if (round.isEmpty()) {
        round.addAll(List.of(Fault.values()));
        round.addAll(List.of(Crowds.values()));
      }
      Enum<?> fault = round.remove(random.nextInt(round.size()));
      Duration lasts = Duration.ofMillis(random.nextLong(1_000, 15_000));
      if (fault instanceof Crowds kind) {
        judge.crowdGathers();
        try (Crowd crowd = Crowd.at(skim)) {
          kind.gather(crowd, stage.widgets().path());
          Thread.sleep(lasts.toMillis());
          report.heapInACrowd(skim.liveHeap());
        }
      } else {
        ((Fault) fault).play(stage, lasts);
      }

      Instant mended = Instant.now();
      long written = writer.awaitWriteAfter(mended);
      skim.eventually(
          () -> {
            Reply reply = skim.api().get(stage.widgets().path(), "limit", "1").ok();
            assertThat(reply.header("Warning")).isNull();
            assertThat(Long.parseLong(reply.version())).isGreaterThanOrEqualTo(written);
          });
      Duration recovery = Duration.between(mended, Instant.now());
      judge.faultIsOver();
      report.recovered(fault.toString(), recovery);
      System.out.printf("%s: current again after %d ms%n", fault, recovery.toMillis());
      skim.management().get("/q/health/ready").ok();
      skim.management().get("/q/health/live").ok();
      Thread.sleep(CALM.toMillis());
    }
  }

  private interface Step {
    void take() throws InterruptedException;
  }

  private Future<?> repeat(Step step, Duration pause) {
    return threads.submit(
        () -> {
          while (running) {
            step.take();
            Thread.sleep(pause.toMillis());
          }
          return null;
        });
  }
}
