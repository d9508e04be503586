package dev.kubeskim.fleet;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.config.Settings;
import dev.kubeskim.meta.ObjectKey;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** With {@code skim.fleet}, runs this process's {@link Replica} on a thread of its own. */
@Singleton
public final class Fleet {
  private static final Logger LOG = Logger.getLogger(Fleet.class);

  private volatile @Nullable Replica replica;
  private volatile @Nullable Thread thread;

  /** Null if this process is in no fleet. */
  public @Nullable FleetStatus status() {
    Replica running = replica;
    return running == null ? null : running.status();
  }

  void start(
      @Observes StartupEvent event,
      Settings settings,
      Catalog catalog,
      Provider<ClusterCredentials> credentials,
      Ticker clock,
      InstantSource calendar) {
    ObjectKey fleet = settings.skim().fleet().orElse(null);
    if (fleet == null) {
      return;
    }
    ClusterCredentials cluster = credentials.get();
    LeaseClient leases = new LeaseClient(() -> cluster.newClient(1), fleet);
    // Not the pod's name: a restarted container may have another shape, and must find the old one.
    String name =
        fleet.name() + "-" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong(), 10);
    String holder = System.getenv().getOrDefault("HOSTNAME", name);
    Duration heartbeat = settings.skim().heartbeat();
    Replica member =
        new Replica(
            name, holder, leases, catalog, heartbeat, settings.skim().forward(), clock, calendar);
    Thread running = new Thread(() -> run(member, leases, heartbeat), "fleet");
    running.setDaemon(true);
    replica = member;
    thread = running;
    running.start();
  }

  private static void run(Replica member, LeaseClient leases, Duration heartbeat) {
    try (leases) {
      try {
        while (true) {
          Thread.sleep(tick(member, heartbeat).toMillis());
        }
      } catch (InterruptedException stopped) {
        member.leave();
      }
    }
  }

  private static Duration tick(Replica member, Duration heartbeat) {
    try {
      return member.tick();
    } catch (RuntimeException bug) {
      LOG.error("internal error in following the fleet; retrying", bug);
      return heartbeat.dividedBy(3);
    }
  }

  /** The caches have been emptied by now. The thread must be done before Vert.x closes. */
  void stop(@Observes ShutdownEvent event) throws InterruptedException {
    Thread running = thread;
    if (running != null) {
      running.interrupt();
      running.join(LeaseClient.LAST_TIMEOUT.plusSeconds(1).toMillis());
    }
  }
}
