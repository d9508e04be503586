package dev.kubeskim.fleet;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.kubeskim.cache.Cordon.Company;
import dev.kubeskim.cache.Fence;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What informers go through as the replicas behind their address change. */
class FleetTest {
  private static final String NARROW = "spec.size";
  private static final String WIDE = "spec.size,spec.colour";

  @ParameterizedTest
  @ValueSource(doubles = {1, 0})
  void aRolloutOfTheSameShapeCostsNoList(double writes) {
    Simulation fleet = new Simulation(1, 3, WIDE, 20);
    fleet.writes = writes;
    fleet.run(15);

    fleet.roll("spec.colour,spec.size");
    fleet.run(120);

    assertThat(fleet.expiries()).isEmpty();
    assertThat(fleet.pods).allMatch(pod -> pod.lists == 1);
    assertThat(fleet.etcd.leases).hasSize(3);
    fleet.assertInformersAreRight();
  }

  @Test
  void afterANewShapeEachInformerListsOnceAndNotAllTogether() {
    Simulation fleet = new Simulation(2, 2, NARROW, 600);

    fleet.roll(WIDE);
    assertThat(fleet.expiries()).isEmpty();
    fleet.run(60);

    fleet.assertInformersAreRight();
    assertThat(fleet.informers).allMatch(informer -> informer.expiries.size() == 1);
    assertThat(fleet.expiries().stream().collect(groupingBy(second -> second, counting())).values())
        .allMatch(inOneSecond -> inOneSecond < 90);
    assertThat(fleet.pods).allMatch(pod -> pod.lists == 1);
    assertThat(fleet.pods.get(0).replica.status())
        .extracting(FleetStatus::replicas, FleetStatus::unsettled, FleetStatus::failure)
        .containsExactly(2, List.of(), "");
  }

  @Test
  void nobodyListsWhileARolloutIsStuckOrAtALaterRestart() {
    Simulation fleet = new Simulation(3, 2, NARROW, 20);
    Pod stuck = fleet.start(WIDE);
    fleet.run(1);
    fleet.reconnects = 0.05;
    fleet.run(300);
    assertThat(fleet.expiries()).isEmpty();
    assertThat(stuck.replica.status().unsettled()).containsExactly("widgets.example.com/v1");
    assertThat(fleet.pods).allMatch(pod -> pod.store().fence().company() == Company.MIXED);

    fleet.stop(stuck);
    fleet.run(60);
    assertThat(fleet.pods).allMatch(pod -> pod.store().fence().company() == Company.ALIKE);
    fleet.assertInformersAreRight();

    fleet.forgetExpiries();
    fleet.reconnects = 0;
    fleet.roll(NARROW);
    fleet.run(120);
    assertThat(fleet.expiries()).isEmpty();
  }

  @Test
  void aQuietResourceIsListedOnceMoreAndItsInformersDoNotLoop() {
    Simulation fleet = new Simulation(4, 1, NARROW, 20);
    for (int i = 0; i < 3; i++) {
      fleet.start(WIDE);
      fleet.run(3);
    }
    fleet.writes = 0;

    fleet.stop(fleet.pods.get(0));
    fleet.run(100);
    fleet.reconnects = 0.1;
    fleet.run(100);

    fleet.assertInformersAreRight();
    assertThat(fleet.pods).allMatch(pod -> pod.lists == 2);
    assertThat(fleet.pods.stream().map(pod -> pod.store().view().version()).distinct())
        .hasSizeGreaterThan(1);
    assertThat(fleet.informers).allMatch(informer -> informer.expiries.size() == 1);
  }

  @Test
  void anOldReplicaThatLeavesBeforeTheNewOneHasToldItsShapeIsNotMissed() {
    Simulation fleet = new Simulation(5, 1, NARROW, 5);
    fleet.start(WIDE);
    fleet.run(1);

    fleet.stop(fleet.pods.get(0));
    fleet.run(60);

    fleet.assertInformersAreRight();
    assertThat(fleet.pods.get(0).store().fence().company()).isEqualTo(Company.NOBODY);
  }

  @Test
  void aShapeThatComesAndGoesBetweenTwoLooksOfTheOthersIsNotMissed() {
    for (int wait = 0; wait < 10; wait++) {
      Simulation fleet = new Simulation(wait, 1, NARROW, 0);
      fleet.run(60 + wait);
      Pod brief = fleet.start(WIDE);
      for (int i = 0; i < 10; i++) {
        fleet.informers.add(new Informer(fleet));
      }
      fleet.run(3);

      fleet.stop(brief);
      fleet.run(90);

      fleet.assertInformersAreRight();
    }
  }

  @Test
  void anOutageExpiresNoLeaseAndCostsNoList() {
    Simulation fleet = new Simulation(6, 3, NARROW, 10);
    fleet.start(WIDE);
    fleet.run(40);
    fleet.pods.forEach(pod -> pod.reachesLeases = false);
    fleet.run(300);
    assertThat(fleet.anyPod().replica.status().failure()).contains("503");

    for (Pod pod : fleet.pods) {
      pod.reachesLeases = true;
      fleet.run(5);
      assertThat(fleet.etcd.leases).hasSize(4);
    }
    fleet.run(120);

    assertThat(fleet.expiries()).isEmpty();
    assertThat(fleet.anyPod().replica.status().failure()).isEmpty();
  }

  @Test
  void aReplicaThatCouldNotReadTheLeasesAtFirstMakesUpForIt() {
    Simulation fleet = new Simulation(7, 1, NARROW, 10);
    fleet.etcd.refusesAll = true;
    fleet.roll(WIDE);
    fleet.etcd.leases.clear();
    fleet.run(60);

    fleet.etcd.refusesAll = false;
    fleet.run(60);

    fleet.assertInformersAreRight();
  }

  @Test
  void oneFailedLookAtTheStartHidesNoOldShape() {
    Simulation fleet = new Simulation(12, 1, NARROW, 10);
    fleet.etcd.refusesAll = true;
    fleet.start(WIDE);
    fleet.etcd.refusesAll = false;
    fleet.run(5);

    fleet.stop(fleet.pods.get(0));
    fleet.run(60);

    fleet.assertInformersAreRight();
  }

  @Test
  void oneFailedLookAtTheStartCostsASettledFleetNothing() {
    Simulation fleet = new Simulation(13, 2, NARROW, 10);
    fleet.etcd.refusesAll = true;
    fleet.start(NARROW);
    fleet.etcd.refusesAll = false;

    fleet.run(90);

    assertThat(fleet.expiries()).isEmpty();
  }

  @Test
  void interimVersionsDoNotLastWhileTheLeasesFail() {
    Simulation fleet = new Simulation(14, 1, NARROW, 10);
    fleet.roll(WIDE);
    Fence fence = fleet.pods.get(0).store().fence();
    while (!fence.doubts(Long.MAX_VALUE - 1)) {
      assertThat(fleet.seconds()).isLessThan(60);
      fleet.run(1);
    }
    fleet.etcd.refusesAll = true;

    fleet.run(80);
    assertThat(fence.doubts(1)).isFalse();

    fleet.etcd.refusesAll = false;
    fleet.run(60);
    fleet.assertInformersAreRight();
  }

  @Test
  void aVersionOfAReplicaThatHeldOtherObjectsIsNoAlias() {
    Simulation fleet = new Simulation(15, 1, NARROW, 5);
    fleet.writes = 0;
    fleet.run(15);
    fleet.etcd.widgets.remove("cold");

    fleet.roll(NARROW);
    fleet.run(10);

    fleet.assertInformersAreRight();
    assertThat(fleet.informers).allMatch(informer -> informer.expiries.size() == 1);
  }

  @Test
  void aReplicaThatCannotFollowTheResourceHoldsUpNobodyForLong() {
    Simulation fleet = new Simulation(8, 2, NARROW, 0);
    fleet.roll(WIDE);
    fleet.pods.get(0).follows = false;

    fleet.run(100);

    assertThat(fleet.pods.get(1).replica.status().unsettled()).isEmpty();
    assertThat(fleet.pods.get(0).replica.status().unsettled()).isNotEmpty();
  }

  @Test
  void aFenceDoesNotOutliveARestoreOfEtcd() {
    Simulation fleet = new Simulation(9, 2, NARROW, 10);
    fleet.etcd.revision += 1_000_000;
    fleet.roll(WIDE);
    fleet.run(120);

    fleet.etcd.revision = 200;
    fleet.etcd.widgets.put("hot", 200L);
    fleet.pods.forEach(Pod::list);
    fleet.run(120);
    fleet.forgetExpiries();
    fleet.reconnects = 0.1;
    fleet.run(30);

    assertThat(fleet.expiries()).isEmpty();
    fleet.assertInformersAreRight();
  }

  @Test
  void aCalmReplicaMakesTwelveRequestsAMinute() {
    Simulation fleet = new Simulation(10, 1, NARROW, 0);
    fleet.run(60);
    fleet.etcd.requests = 0;

    fleet.run(60);

    assertThat(fleet.etcd.requests).isEqualTo(12);
  }

  @Test
  void aReplicaThatKeepsCrashingClearsItsOldLeasesAway() {
    Simulation fleet = new Simulation(11, 0, NARROW, 0);
    fleet.etcd.leases.put(
        "old",
        new Lease(
            "old",
            "1",
            "",
            Instant.EPOCH,
            Duration.ofSeconds(35),
            Map.of(),
            Map.of(),
            Map.of(),
            null));
    fleet.run(700);

    fleet.start(NARROW);

    assertThat(fleet.etcd.leases).containsOnlyKeys("pod-0");
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 0.05, 0})
  void whateverTheReplicasDoEveryInformerEndsWithTheLastShape(double writes) {
    for (int seed = 0; seed < 60; seed++) {
      Simulation fleet = new Simulation(seed, 1 + seed % 3, NARROW, 8);
      fleet.writes = writes;
      fleet.reconnects = seed % 2 == 0 ? 0.3 : 0.01;
      for (int turn = 0; turn < 6; turn++) {
        change(fleet, fleet.random.nextBoolean() ? NARROW : WIDE, fleet.anyPod());
      }
      String last = seed % 5 == 0 ? NARROW : WIDE;
      List.copyOf(fleet.pods).forEach(pod -> change(fleet, last, pod));
      fleet.run(150);
      fleet.reconnects = 0;
      fleet.run(20);

      assertThatCode(fleet::assertInformersAreRight).as("seed " + seed).doesNotThrowAnyException();
      assertThat(fleet.pods).allMatch(pod -> pod.replica.status().unsettled().isEmpty());
    }
  }

  /** A reload, or a new replica in the place of one that stops or is killed. */
  private static void change(Simulation fleet, String keep, Pod pod) {
    int how = fleet.random.nextInt(3);
    if (how == 0) {
      pod.reload(keep);
    } else {
      fleet.start(keep);
      fleet.run(3 + fleet.random.nextInt(10));
      if (how == 1) {
        fleet.stop(pod);
      } else {
        fleet.kill(pod);
      }
    }
    fleet.run(3 + fleet.random.nextInt(20));
  }
}
