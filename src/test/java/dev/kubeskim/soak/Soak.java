package dev.kubeskim.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Crowds;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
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
  private final String faults = System.getProperty("soak.faults", ".*");
  private final Random seeds = new Random(seed);
  private final Report report = new Report();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private volatile boolean running = true;

  @Test
  void givesNoWrongAnswer() throws InterruptedException, ExecutionException {
    try (ControlPlane cluster = ControlPlane.startWithEtcdRelay();
        Relay first = Relay.to(cluster);
        Relay second = Relay.to(cluster)) {
      Crd widgets = cluster.crd().install();
      Writer writer = new Writer(cluster, widgets, new Random(seeds.nextLong()));
      Skim.Builder onDisk =
          caching(widgets, second).set("skim.snapshot-dir", Scratch.folder("snapshots"));
      try (Subject steady = new Subject(first, caching(widgets, first).tls());
          Subject persistent = new Subject(second, onDisk)) {
        Skim skim = steady.skim();
        Judge judge = new Judge(widgets, writer, report);
        List<Future<?>> workers = new ArrayList<>();
        workers.add(repeat(writer::write, Duration.ofMillis(40)));
        for (Reader.Style style : Reader.Style.values()) {
          Reader reader = new Reader(steady, widgets, judge, new Random(seeds.nextLong()));
          workers.add(repeat(() -> reader.read(style), Duration.ofMillis(300)));
        }
        for (Reader.Style style : List.of(Reader.Style.LIST, Reader.Style.WATCH)) {
          Reader reader = new Reader(persistent, widgets, judge, new Random(seeds.nextLong()));
          workers.add(repeat(() -> reader.read(style), Duration.ofSeconds(1)));
        }
        Future<?> verdicts = repeat(judge::checkPending, Duration.ofMillis(100));

        disturb(new Fault.Stage(cluster, widgets, steady, persistent), writer);

        running = false;
        verdicts.get();
        for (Future<?> worker : workers) {
          worker.get();
        }
        judge.checkPending();
        skim.awaitEqualTo(widgets);
        persistent.skim().awaitEqualTo(widgets);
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

  private static Skim.Builder caching(Crd widgets, Relay relay) {
    return Skim.on(relay.kubeconfig())
        .javaOpts("-Xms%dm -Xmx%<dm".formatted(HEAP_MIB))
        .set("skim.heartbeat", "5s")
        .resource("widgets", widgets, "drop=status", "indexes=spec.colour");
  }

  /**
   * Plays the faults and crowds in shuffled rounds until the time is up, and times each recovery.
   */
  private void disturb(Fault.Stage stage, Writer writer) throws InterruptedException {
    Skim skim = stage.steady().skim();
    Random random = new Random(seeds.nextLong());
    Instant end = Instant.now().plus(length);
    List<Enum<?>> round = new ArrayList<>();
    Thread.sleep(CALM.toMillis());
    while (Instant.now().isBefore(end)) {
      report.heap(skim.liveHeap());
      if (round.isEmpty()) {
        round.addAll(List.of(Fault.values()));
        round.addAll(List.of(Crowds.values()));
        round.removeIf(fault -> !fault.name().matches(faults));
        assertThat(round).as("faults and crowds that match %s", faults).isNotEmpty();
      }
      Enum<?> fault = round.remove(random.nextInt(round.size()));
      Duration lasts = Duration.ofMillis(random.nextLong(1_000, 15_000));
      if (fault instanceof Crowds kind) {
        stage.steady().excuseRefusals();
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
      stage.subjects().forEach(subject -> awaitCurrent(subject.skim(), stage.widgets(), written));
      Duration recovery = Duration.between(mended, Instant.now());
      stage.steady().endExcuse();
      report.recovered(fault.toString(), recovery);
      System.out.printf("%s: current again after %d ms%n", fault, recovery.toMillis());
      for (Subject subject : stage.subjects()) {
        subject.skim().management().get("/q/health/ready").ok();
        subject.skim().management().get("/q/health/live").ok();
      }
      Thread.sleep(CALM.toMillis());
    }
  }

  private static void awaitCurrent(Skim skim, Crd widgets, long written) {
    skim.eventually(
        () -> {
          Reply reply = skim.api().get(widgets.path(), "limit", "1").ok();
          assertThat(reply.header("Warning")).isNull();
          assertThat(Long.parseLong(reply.version())).isGreaterThanOrEqualTo(written);
        });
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
