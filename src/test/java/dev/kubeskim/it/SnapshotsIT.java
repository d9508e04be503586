package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kubeskim.testbed.Account;
import dev.kubeskim.testbed.Command;
import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Crd;
import dev.kubeskim.testbed.Eventually;
import dev.kubeskim.testbed.Json;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Reply;
import dev.kubeskim.testbed.Scratch;
import dev.kubeskim.testbed.Skim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A process leaves snapshots on disk, and the next one starts from them. */
@Execution(ExecutionMode.CONCURRENT)
class SnapshotsIT {
  private static final ControlPlane cluster = ControlPlane.shared();
  private static final String NAME = "widgets";
  private static final String WRITES = "skim_resource_snapshot_writes_total";
  private static final String TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1";

  @AutoClose private final Relay relay = Relay.to(cluster);
  private final Crd widgets = cluster.crd().column("Size", "integer", ".spec.size").install();
  private final String namespace = cluster.namespace();
  private final Instant began = Instant.now();
  private final Path folder = Scratch.folder("snapshots");
  private final Skim.Builder service =
      Skim.on(relay.kubeconfig())
          .set("skim.heartbeat", "5s")
          .set("skim.snapshot-dir", folder)
          .resource(NAME, widgets);

  /** One of the test's writes. The apiserver had made it by this version and this time. */
  private record Write(long version, Instant answered) {}

  @Test
  void afterASigkillItServesAStateThatTheApiserverHadWithItsTrueAge() {
    long seed = new Random().nextLong();
    Random random = new Random(seed);
    // Large enough that a kill can land inside a write.
    widgets.createMany(namespace, 10, i -> Map.of("spec", Map.of("pad", "x".repeat(300_000))));
    List<Write> writes = new ArrayList<>();
    Skim skim = service.start();
    try {
      for (int round = 0; round < 2; round++) {
        double written = skim.metric(WRITES);
        int more = random.nextInt(40);
        Instant limit = Instant.now().plus(Eventually.PATIENCE);
        while (skim.metric(WRITES) == written || more-- > 0) {
          assertThat(Instant.now()).isBefore(limit);
          writes.add(write(writes.size()));
        }
        writes.add(write(writes.size()));
        if (round == 1) {
          killInsideAWrite(skim);
        }
        skim.close();
        writes.add(write(writes.size()));
        relay.refuse();

        skim = service.start();

        assertServesAPastState(skim, writes, "seed " + seed);
        relay.thaw();
        skim.awaitState(NAME, "synced");
        skim.awaitEqualTo(widgets);
        assertThat(skim.metric("skim_resource_relists_total")).isZero();
      }
    } finally {
      skim.close();
    }
  }

  /** A stop writes the last changes. This returns as that begins or, if it misses that, ends. */
  private void killInsideAWrite(Skim skim) {
    skim.terminate();
    while (skim.process().isAlive() && files().size() == 1) {
      Thread.onSpinWait();
    }
    skim.close();
  }

  /** Creates, changes and deletes a few objects in turn. */
  private Write write(int number) {
    String name = "small-" + number / 3;
    switch (number % 3) {
      case 0 -> widgets.create(namespace, name);
      case 1 -> widgets.patch(namespace, name, Map.of("spec", Map.of("size", number)));
      default -> widgets.delete(namespace, name);
    }
    Instant answered = Instant.now();
    // A deletion's answer has no version, so this is that or a later one.
    String version = cluster.admin().get(widgets.path("none")).version();
    return new Write(Long.parseLong(version), answered);
  }

  private void assertServesAPastState(Skim skim, List<Write> writes, String seed) {
    Instant asked = Instant.now();
    double staleness = skim.metric("skim_resource_staleness_seconds");
    Instant answered = Instant.now();
    Reply ours = skim.api().get(widgets.path());
    Reply theirs =
        cluster
            .admin()
            .get(
                widgets.path(), "resourceVersion", ours.version(), "resourceVersionMatch", "Exact");
    assertThat(contents(ours)).as(seed).isEqualTo(contents(theirs));
    assertThat(ours.header("Warning")).isNotNull();
    assertThat(skim.state(NAME)).startsWith("stale");
    assertThat(files()).as("no leftover").containsExactly("widgets.snapshot");

    // Of the writes that may be missing, the second is missing for certain.
    List<Write> later =
        writes.stream().filter(write -> write.version() > Long.parseLong(ours.version())).toList();
    Write missing = later.get(Math.min(1, later.size() - 1));
    assertThat(staleness).as(seed).isGreaterThan(seconds(missing.answered(), asked));
    assertThat(staleness).as(seed).isLessThan(seconds(began, answered));
  }

  private static double seconds(Instant from, Instant to) {
    return Duration.between(from, to).toMillis() / 1e3;
  }

  private static List<String> contents(Reply list) {
    return list.items().stream()
        .map(item -> Json.key(item) + Json.version(item) + item.path("spec").hashCode())
        .toList();
  }

  @Test
  void aStopWritesTheLastChangeAndAnOutageLeavesDiscoveryTablesAndIndexesWorking() {
    service.set("skim.heartbeat", "1h");
    try (Skim first = service.start()) {
      awaitWrites(first, 1);
      widgets.create(namespace, "late", "{'spec': {'size': 7}}");
      first.awaitEqualTo(widgets);
      first.terminate();
      first.process().awaitExit();
    }
    relay.refuse();

    try (Skim next = service.resource(NAME, widgets, "indexes=spec.size").start()) {
      assertThat(next.api().get(widgets.path(), "fieldSelector", "spec.size=7").names())
          .containsExactly("late");
      JsonNode table = next.api().withHeader("Accept", TABLE).get(widgets.path()).ok().json();
      assertThat(table.at("/rows/0/cells")).isEqualTo(Json.json("['late', 7]"));
      assertThat(next.api().get("/apis/" + widgets.apiVersion()).ok().text())
          .contains(widgets.plural());
      assertThat(next.api().get("/version").ok().json().get("gitVersion"))
          .isEqualTo(cluster.admin().get("/version").json().get("gitVersion"));
    }

    try (Skim reviewing = service.set("skim.auth.mode", "kubernetes").startUnready()) {
      reviewing.eventually(
          () -> assertThat(reviewing.metric("skim_resource_errors_total")).isGreaterThan(2));
      assertThat(reviewing.state(NAME)).startsWith("stale");
      reviewing.management().get("/q/health/ready").expect(503);
      relay.thaw();
      reviewing.awaitReady();
    }
  }

  @Test
  void tornForeignAndOtherShapedFilesAreIgnoredAndReplaced() throws IOException {
    String only = "namespaces=" + namespace;
    service.resource("torn", "configmaps", only).resource("open", "services", only);
    service.resource("foreign", "endpoints", only).resource("secret", "Secret", only);
    widgets.create(namespace, "a", "{'spec': {'size': 1}}");
    Path elsewhere = Scratch.folder("elsewhere");
    try (Skim ours = service.start();
        Skim direct =
            Skim.on(cluster)
                .set("skim.snapshot-dir", elsewhere)
                .resource("foreign", "endpoints", only)
                .start()) {
      awaitWrites(ours, 4);
      awaitWrites(direct, 1);
    }
    byte[] whole = Files.readAllBytes(file("torn"));
    Files.write(file("torn"), Arrays.copyOf(whole, whole.length - 1));
    Files.setPosixFilePermissions(file("open"), PosixFilePermissions.fromString("rw-rw-rw-"));
    Files.write(
        file("foreign"), Files.readAllBytes(elsewhere.resolve(file("foreign").getFileName())));
    relay.refuse();

    try (Skim skim = service.resource(NAME, widgets, "keep=spec.size").startUnready()) {
      skim.eventually(
          () ->
              assertThat(skim.log())
                  .contains(
                      file("torn") + ": it is torn",
                      file("open") + ": it is writable by others",
                      file("foreign") + ": it was made with another server",
                      "widgets.snapshot: it was made with another keep"));
      skim.api().get(widgets.path()).failure(503);
      skim.management().get("/q/health/ready").expect(503);
      relay.thaw();
      skim.awaitReady();
      awaitWrites(skim, 4);
      assertThat(files()).hasSize(4).noneMatch(name -> name.startsWith("secret"));
    }
  }

  @Test
  void aFullDiskIsAWarningAndAMetric() {
    try (Skim skim = service.start()) {
      awaitWrites(skim, 1);
      limitFileSize(skim, "65536");
      widgets.create(namespace, "large", Map.of("spec", Map.of("pad", "x".repeat(200_000))));

      skim.eventually(
          () -> assertThat(skim.metric("skim_resource_snapshot_errors_total")).isPositive());
      skim.process().awaitOutput("cannot update " + folder);
      skim.awaitEqualTo(widgets);
      skim.management().get("/q/health/ready").ok();
      assertThat(skim.metric(WRITES)).isOne();

      limitFileSize(skim, "unlimited");
      awaitWrites(skim, 2);
      assertThat(files()).containsExactly("widgets.snapshot");
    }
  }

  @Test
  void aLastingRefusalTakesTheFileAndWhatWasLoadedFromIt() {
    Account account = cluster.account(namespace);
    Account.Grant grant = account.grant(widgets.rule("list", "watch"));
    service.env("KUBECONFIG", account.kubeconfig());
    try (Skim first = service.start()) {
      awaitWrites(first, 1);
    }
    grant.revoke();

    try (Skim next = service.startUnready()) {
      next.process().awaitOutput("loaded 0 objects");
      next.eventually(() -> assertThat(files()).isEmpty());
      next.eventually(() -> next.api().get(widgets.path()).failure(503));
      next.management().get("/q/health/ready").expect(503);
    }
  }

  /** Writes past this size then fail in that process alone, as they would on a full disk. */
  private static void limitFileSize(Skim skim, String bytes) {
    Command.of("prlimit", "--pid=" + skim.process().pid(), "--fsize=" + bytes + ":").run().ok();
  }

  private static void awaitWrites(Skim skim, int count) {
    skim.eventually(() -> assertThat(skim.metric(WRITES)).isGreaterThanOrEqualTo(count));
  }

  private Path file(String name) {
    return folder.resolve(name + "@" + namespace + ".snapshot");
  }

  private List<String> files() {
    return List.of(folder.toFile().list());
  }
}
