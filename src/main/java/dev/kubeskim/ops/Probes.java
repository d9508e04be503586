package dev.kubeskim.ops;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.Store;
import dev.kubeskim.config.Settings;
import dev.kubeskim.fleet.Fleet;
import dev.kubeskim.fleet.FleetStatus;
import dev.kubeskim.upstream.Reflectors;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;
import org.eclipse.microprofile.health.Liveness;
import org.eclipse.microprofile.health.Readiness;

/** Readiness and liveness. Once up, neither depends on the apiserver. */
@Singleton
final class Probes {
  /** It stays up in an outage, so that replicas do not leave their Service together. */
  @Produces
  @Singleton
  @Readiness
  HealthCheck resources(
      Catalog catalog, dev.kubeskim.cache.Readiness readiness, Settings settings, Fleet fleet) {
    AtomicBoolean isAnnounced = new AtomicBoolean();
    return () -> {
      boolean isSynced = readiness.isReady(!settings.authenticates());
      HealthCheckResponseBuilder check = HealthCheckResponse.named("resources");
      // It would refuse reads of a trimmed cache until then. Once ready, it stays so.
      if (isSynced && !isAnnounced.get()) {
        FleetStatus status = fleet.status();
        if (status == null || catalog.resources().stream().allMatch(status::mayServe)) {
          isAnnounced.set(true);
        } else {
          check.withData(
              "skim.fleet", "the other replicas have yet to learn of this one's trimming");
        }
      }
      check.status(isSynced && isAnnounced.get());
      Membership membership = catalog.edition().membership();
      membership
          .awaited()
          .forEach(entry -> check.withData(entry, "syncing: " + membership.doubt()));
      for (CachedResource resource : catalog.resources()) {
        check.withData(resource.spec().name(), resource.status().toString());
      }
      return check.build();
    };
  }

  @Produces
  @Singleton
  @Liveness
  HealthCheck reflectors(Reflectors reflectors) {
    return () -> {
      HealthCheckResponseBuilder check = HealthCheckResponse.named("reflectors").up();
      for (Store store : reflectors.stuckStores()) {
        check.down().withData(store.toString(), "its reflector has died or is stuck");
      }
      return check.build();
    };
  }
}
