package dev.kubeskim.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.testbed.ControlPlane;
import dev.kubeskim.testbed.Relay;
import dev.kubeskim.testbed.Skim;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Connections to the apiserver break or go silent, and the caches resume without a list. */
@Order(4)
class NetworkFaultIT {
  private static final ControlPlane cluster = ControlPlane.shared();

  private static ResumingCaches caches;
  @AutoClose private static Relay relay;
  @AutoClose private static Skim skim;

  @BeforeAll
  static void start() {
    caches = new ResumingCaches(cluster);
    relay = Relay.to(cluster);
    skim = caches.start(Skim.on(relay.kubeconfig()));
  }

  @AfterEach
  void mendTheNetwork() {
    relay.thaw();
  }

  @Test
  void resumesAfterCutsWithWritesInFlight() {
    caches.assertResumeAfter(skim, relay::cut, relay::cut);
  }

  @Test
  void saysStaleWhileConnectionsAreRefusedAndThenResumes() {
    caches.assertResumeAfter(
        skim,
        () -> {
          relay.refuse();
          caches.forEach(cache -> skim.awaitState(cache.name(), "stale"));
        },
        relay::thaw);
  }

  @Test
  void givesUpAConnectionThatIsHalfOpenAndResumes() {
    double errors = skim.metric("skim_resource_errors_total");

    // The frozen connections are never thawed, so only new ones can confirm the caches.
    caches.assertResumeAfter(skim, relay::freeze, () -> {});

    assertThat(skim.metric("skim_resource_errors_total")).isGreaterThan(errors);
  }
}
