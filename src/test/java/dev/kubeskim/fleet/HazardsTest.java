package dev.kubeskim.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.meta.Verb;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Replicas tell each other which writes their trimming endangers. */
class HazardsTest {
  private static final String WHOLE = "";
  private static final Map<String, Set<Verb>> ALL = Map.of("widgets.example.com", Hazards.ALL);

  @Test
  void everyReplicaKnowsOfANewOnesTrimmingBeforeThatOneServes() {
    Simulation fleet = new Simulation(1, 3, WHOLE, 0);
    fleet.run(100);
    List<Pod> old = List.copyOf(fleet.pods);
    assertThat(old).allMatch(pod -> mayServe(pod) && pod.replica.status().hazards().isEmpty());

    Pod trimming = fleet.start("spec.size");
    int seconds = 0;
    for (; !mayServe(trimming) && seconds < 60; seconds++) {
      fleet.run(1);
    }

    assertThat(seconds).isBetween(1, 15);
    assertThat(old).allMatch(pod -> pod.replica.status().hazards().equals(ALL));
  }

  @Test
  void theSameHoldsAfterAReload() {
    Simulation fleet = new Simulation(4, 2, WHOLE, 0);
    fleet.run(100);
    Pod reloaded = fleet.pods.get(0);

    reloaded.reload("spec.size");
    assertThat(mayServe(reloaded)).isFalse();
    for (int second = 0; second < 20 && !mayServe(reloaded); second++) {
      fleet.run(1);
    }

    assertThat(mayServe(reloaded)).isTrue();
    assertThat(fleet.pods.get(1).replica.status().hazards()).isEqualTo(ALL);
  }

  @Test
  void leasesThatFailHoldReadsUpForOnePeriodAndNoLonger() {
    Simulation fleet = new Simulation(5, 2, WHOLE, 0);
    Pod cutOff = fleet.start("spec.size");
    cutOff.reachesLeases = false;

    fleet.run(15);
    assertThat(mayServe(cutOff)).isFalse();
    fleet.run(30);
    assertThat(mayServe(cutOff)).isTrue();
  }

  @Test
  void aReplicaThatTrimsLikeTheOthersDoesNotWait() {
    Simulation fleet = new Simulation(2, 2, "spec.size", 0);
    Pod alike = fleet.start("spec.colour");
    fleet.run(3);

    assertThat(mayServe(alike)).isTrue();
  }

  /** A pod's first Lease is written before it has any cache. */
  @Test
  void aReplicaThatStartsDoesNotStopThoseThatServe() {
    Simulation fleet = new Simulation(6, 1, "spec.size", 0);
    Pod serving = fleet.pods.get(0);

    fleet.start("spec.size");
    for (int second = 0; second < 30; second++) {
      serving.replica.tick();
      assertThat(mayServe(serving)).isTrue();
      fleet.run(1);
    }
    assertThat(serving.replica.status().writers()).containsExactly(ALL);
  }

  @Test
  void aHazardOutlastsItsReplicaUntilWatchersMustListAgain() {
    Simulation fleet = new Simulation(3, 2, "spec.size", 5);
    fleet.roll(WHOLE);
    Replica replica = fleet.pods.get(0).replica;

    assertThat(replica.status().unsettled()).isNotEmpty();
    for (int second = 0; second < 60; second++) {
      assertThat(replica.status().hazards())
          .isEqualTo(replica.status().unsettled().isEmpty() ? Map.of() : ALL);
      fleet.run(1);
    }
    assertThat(replica.status().hazards()).isEmpty();
  }

  @Test
  void anEarlierReleaseMayTrimAnythingUnlessItHasOurShape() {
    Map<String, Stance> ours = Map.of("widgets.example.com/v1", Stance.first("ours"));
    Function<String, Map<String, Set<Verb>>> besides =
        shape -> {
          var stances = Map.of("widgets.example.com/v1", Stance.first(shape));
          Lease earlier =
              new Lease(
                  "a", "1", "", Instant.EPOCH, Duration.ZERO, stances, Map.of(), Map.of(), null);
          return Hazards.of(List.of(earlier), ours, Map.of(), List.of());
        };

    assertThat(besides.apply("ours")).isEmpty();
    assertThat(besides.apply("other")).isEqualTo(ALL);
  }

  private static boolean mayServe(Pod pod) {
    return pod.replica.status().mayServe(pod.store().resource());
  }
}
