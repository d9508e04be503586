package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.FakeApiserver.Call.FIND;
import static dev.kubeskim.upstream.FakeApiserver.Call.PROBE;
import static dev.kubeskim.upstream.FakeApiserver.Call.WATCH;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Staleness is the time since the store had every write. Other resources are written all along. */
class FreshnessTest extends ReflectorFixture {
  private static final Duration STALE_WITHIN = HEARTBEAT.multipliedBy(2).plusSeconds(5);

  FreshnessTest() {
    Stream.of("b", "c", "d").forEach(etcd::put);
    etcd.putUnselected("outside");
    clock.every(ofSeconds(7), () -> etcd.writeElsewhere(1));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aQuietWatchCountsOnlyWithReadsOnItsOwnConnection(boolean moved) {
    sync();
    etcd.writeElsewhere(1);
    step();
    source.hasMoved = moved;

    step();
    assertThat(store.status().staleness()).isEqualTo(moved ? HEARTBEAT : Duration.ZERO);
    step();

    assertThat(source.calls).contains(moved ? "watch from 14 for 3" : "watch from 14 for 30");
  }

  @Test
  void turnsStaleByTimeAloneFiveSecondsAfterAHeartbeatIsDue() {
    sync();

    clock.pass(ofSeconds(35));
    assertThat(isSynced()).isTrue();
    clock.pass(ofMillis(1));
    assertStale("has not confirmed");
  }

  @Test
  void neitherAnEventNorABookmarkConfirmsAnythingByItself() {
    source.reportsProgress = true;
    sync();
    etcd.put("e");

    step();

    assertThat(store.view().version()).isEqualTo(etcd.version());
    assertThat(store.status().staleness()).isEqualTo(HEARTBEAT);
  }

  @Test
  void aProbeConfirmsTheTimeAtWhichItWasSent() {
    sync();
    source.next(PROBE, (Runnable) () -> clock.pass(ofSeconds(4)));

    steps(2);

    assertThat(store.status().staleness()).hasSeconds(4);
  }

  @Test
  void anIdleHeartbeatCostsAWatchAProbeAndOneObjectThatMovesOn() {
    sync();

    steps(6);

    String watch = "watch from 14 for 30";
    assertThat(source.calls)
        .containsExactly(
            watch, "probe", "find a", watch, "probe", "find b", watch, "probe", "find c");
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void aHealthyCacheIsNeverStaleAtAnyPaceOfWrites(boolean selects, boolean reportsProgress) {
    start(selects, reportsProgress);
    source.lag = ofMillis(300);
    Random random = new Random(1);
    clock.every(FakeClock.TICK, () -> assertThat(store.status().reason()).isEmpty());

    for (int pace : new int[] {5, 1000, 30, 100_000, 300, 100_000, 60}) {
      long end = clock.read() + ofMinutes(3).toNanos();
      clock.every(
          FakeClock.TICK,
          () -> {
            if (clock.read() < end && random.nextInt(pace) == 0) {
              writeAtRandom(random);
            }
          });
      runFor(ofMinutes(3));
    }

    assertThat(source.calls("list")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "false, false, create",
    "false, false, delete",
    "true, false, create",
    "true, false, delete",
    "false, true, create",
    "true, true, delete",
    "false, true, update"
  })
  void aMuteWatchTurnsStaleAndStaysSo(boolean selects, boolean reportsProgress, String missed) {
    start(selects, reportsProgress);
    runFor(ofMinutes(3));
    etcd.put("heard");
    source.muteAbove = etcd.version();
    switch (missed) {
      case "create" -> etcd.put("unheard");
      case "delete" -> etcd.delete("c");
      default -> etcd.put("heard");
    }

    assertStaleFrom(STALE_WITHIN, ofMinutes(4));

    source.muteAbove = Long.MAX_VALUE;
    assertCatchesUp();
    assertThat(source.calls).contains("disconnect").noneMatch(call -> call.startsWith("list"));
  }

  @Test
  void aKnownGapIsNotMendedByACountThatHappensToAgree() {
    start(true, false);
    runFor(ofMinutes(1));
    source.muteAbove = etcd.version();
    etcd.put("unheard");
    assertStaleFrom(STALE_WITHIN, ofSeconds(90));

    etcd.delete("outside");

    assertStaleFrom(Duration.ZERO, ofMinutes(2));
  }

  @Test
  void aStalledWriteOutsideTheSelectorIsForgivenOnceTheWatchCacheHasIt() {
    start(true, false);
    source.muteAbove = etcd.version();
    etcd.putUnselected("new-outside");
    assertStaleFrom(STALE_WITHIN, ofSeconds(90));

    source.muteAbove = Long.MAX_VALUE;

    assertCatchesUp();
    assertThat(source.calls("list")).isEmpty();
  }

  @Test
  void throttledComparisonsLeadToNoList() {
    start(false, false);
    etcd.writeElsewhere(1);
    IntStream.range(0, 30).forEach(i -> source.next(FIND, new UpstreamException(429, "slow down")));

    runFor(ofMinutes(4));

    assertCatchesUp();
    assertThat(source.calls("list")).isEmpty();
  }

  @Test
  void aWriteDuringASlowProbeIsNoSignOfLag() {
    sync();
    Runnable slowly =
        () -> {
          etcd.put("d");
          clock.pass(ofSeconds(3));
        };
    source.next(PROBE, slowly);
    clock.after(ofSeconds(31), () -> etcd.writeElsewhere(1));
    clock.every(FakeClock.TICK, () -> assertThat(store.status().reason()).isEmpty());

    runFor(ofMinutes(2));

    assertEqualToEtcd();
  }

  @Test
  void aMissedUpdateOfTheLastObjectWrittenDoesNotWaitForItsTurn() {
    IntStream.range(0, 50).forEach(i -> etcd.put("object-" + i));
    sync();
    clock.every(ofSeconds(8), () -> etcd.put("object-7"));
    runFor(ofMinutes(2));

    source.lag = ofSeconds(200);

    assertStaleFrom(STALE_WITHIN, ofMinutes(4));
  }

  @Test
  void stopsRelyingOnBookmarksWhenItResumes() {
    start(false, true);
    runFor(ofMinutes(3));
    source.next(WATCH, failure(0));
    runUntil(() -> !isSynced());
    source.reportsProgress = false;
    runUntil(this::isSynced);
    clock.every(FakeClock.TICK, () -> assertThat(store.status().reason()).isEmpty());

    runFor(ofMinutes(3));
  }

  @Test
  void throttledProbesAreNotHeldAgainstTheWatch() {
    sync();
    source.next(FIND, throttled(1));
    steps(2);
    source.next(PROBE, nCopies(30, throttled(1)).toArray());

    assertCatchesUp();

    assertThat(source.calls("list")).isEmpty();
  }

  @Test
  void anUpdateThatAMuteWatchMissedIsFoundInItsTurnAndDatesTheCache() {
    sync();
    source.muteAbove = etcd.version();
    etcd.put("c");

    runUntil(() -> store.status().reason().contains("has not delivered"));

    assertThat(store.status().staleness().toNanos()).isEqualTo(clock.read());
    assertStaleFrom(Duration.ZERO, ofMinutes(3));
  }

  @Test
  void aMissedCreateIsNotMadeGoodByAMissedDelete() {
    sync();
    source.muteAbove = etcd.version();
    etcd.put("unheard");
    runUntil(() -> store.status().reason().contains("has not delivered"));

    etcd.delete("outside");

    assertStaleFrom(ofSeconds(5), ofMinutes(2));
  }

  @Test
  void aWatchThatStaysMuteIsGivenUpForAListAfterTenHeartbeats() {
    sync();
    source.muteAbove = etcd.version();
    etcd.put("unheard");

    runUntil(() -> !source.calls("list").isEmpty());

    assertThat(source.calls("probe")).hasSize(10);
    assertEqualToEtcd();
  }

  @Test
  void contentFromDiskDoesNotWaitThatLong() {
    startWithContent(ofMinutes(1));
    source.muteAbove = etcd.version();
    etcd.put("unheard");

    assertCatchesUp();

    assertThat(source.calls("probe")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"false, 500", "false, 8000", "false, 20000", "true, 500", "true, 8000"})
  void aLaggingWatchOfUpdatesTurnsStaleAndStaysSo(boolean reportsProgress, int millisApart) {
    start(false, reportsProgress);
    clock.every(ofMillis(millisApart), () -> etcd.put("d"));
    runFor(ofMinutes(2));

    source.lag = ofSeconds(45);

    assertStaleFrom(STALE_WITHIN.plusMillis(millisApart), ofMinutes(4));
    source.lag = Duration.ZERO;
    runUntil(this::isSynced);
    assertThat(source.calls("list")).isEmpty();
  }

  @Test
  void aLagOfBusyWritesIsNeverUnderstated() {
    sync();
    clock.every(ofMillis(500), () -> etcd.put("d"));
    clock.every(ofSeconds(1), () -> source.lag = source.lag.plusMillis(400));
    clock.every(
        FakeClock.TICK,
        () -> {
          long next = store.view().version() + 1;
          if (next <= etcd.version() && etcd.write(next).name() != null) {
            long missingFor = clock.read() - etcd.write(next).at();
            assertThat(store.status().staleness().toNanos()).isGreaterThanOrEqualTo(missingFor);
          }
        });

    runFor(ofMinutes(4));

    assertThat(store.status().staleness()).isGreaterThan(ofSeconds(90));
  }

  private void start(boolean selects, boolean reportsProgress) {
    useSelector(selects);
    source.reportsProgress = reportsProgress;
    sync();
  }

  private void writeAtRandom(Random random) {
    String name = "object-" + random.nextInt(6);
    if (random.nextBoolean() && etcd.objectsAt(etcd.version(), false).containsKey(name)) {
      etcd.delete(name);
    } else if (random.nextBoolean()) {
      etcd.put(name);
    } else {
      etcd.putUnselected(name);
    }
  }

  private void assertStaleFrom(Duration from, Duration until) {
    long start = clock.read();
    clock.every(
        FakeClock.TICK,
        () -> {
          Duration now = Duration.ofNanos(clock.read() - start);
          if (now.compareTo(from) > 0 && now.compareTo(until) < 0) {
            assertThat(isSynced()).as("synced after %s", now).isFalse();
          }
        });
    runFor(until);
  }
}
