package dev.kubeskim.ops;

import dev.kubeskim.fleet.Fleet;
import dev.kubeskim.fleet.FleetStatus;
import dev.kubeskim.meta.Phrases;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntFunction;

/** The metrics and notices of a replica in a fleet. Outside one, each metric is zero. */
@Singleton
record FleetReport(Fleet fleet, MeterRegistry registry) {
  private static final int MOST_NAMES = 10;

  void export(@Observes StartupEvent event) {
    gauge("skim.fleet.replicas", "Replicas that hold a Lease", FleetStatus::replicas);
    gauge(
        "skim.fleet.unsettled",
        "Resources that replicas serve in different shapes, or whose fence does not bind yet",
        status -> status.unsettled().size());
    gauge(
        "skim.fleet.failing",
        "1 while the Leases cannot be read or written",
        status -> status.failure().isEmpty() ? 0 : 1);
  }

  private void gauge(String name, String help, ToIntFunction<FleetStatus> value) {
    Gauge.builder(name, () -> Optional.ofNullable(fleet.status()).map(value::applyAsInt).orElse(0))
        .description(help)
        .register(registry);
  }

  /** One line for each thing that an operator should know. */
  List<String> notices() {
    FleetStatus status = fleet.status();
    List<String> lines = new ArrayList<>();
    if (status != null && !status.failure().isEmpty()) {
      lines.add("skim.fleet: " + status.failure());
    }
    if (status != null && !status.unsettled().isEmpty()) {
      lines.add(
          "until the fleet has one shape, watchers may hold another of "
              + Phrases.some(status.unsettled(), MOST_NAMES));
    }
    return lines;
  }
}
