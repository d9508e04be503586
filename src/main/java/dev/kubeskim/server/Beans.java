package dev.kubeskim.server;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SettingsException;
import dev.kubeskim.config.SettingsReader;
import dev.kubeskim.config.SettingsSource;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.memory.Memos;
import io.prometheus.client.CollectorRegistry;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.time.InstantSource;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;

/** The beans that are not classes of ours with a constructor to inject. */
@Singleton
final class Beans {
  @Produces @Singleton final SettingsSource source = SettingsSource.ofProcess();
  @Produces @Singleton final Settings settings = SettingsReader.read(source);
  @Produces @Singleton final MemoryBudget memory = settings.memory();
  @Produces @Singleton final Ticker clock = Ticker.systemTicker();
  @Produces @Singleton final InstantSource calendar = InstantSource.system();

  /** Quarkus has read the files by itself. Had they changed since, it might listen unguarded. */
  Beans(@ConfigProperty(name = "quarkus.http.host") String host) {
    if (!host.equals(settings.host())) {
      throw new SettingsException("quarkus.http.host", "it changed during the start; start again");
    }
  }

  /** What {@code /q/metrics} shows. Quarkus's own producer would give each bean another one. */
  @Produces
  @Singleton
  CollectorRegistry collectors() {
    return new CollectorRegistry(true);
  }

  @Produces
  @Singleton
  ObjectPool pool(ClientMemory clients) {
    return new ObjectPool(memory, clients, Logger.getLogger(ObjectPool.class)::warn);
  }

  @Produces
  @Singleton
  Memos memos(ObjectPool pool) {
    return pool.memos();
  }
}
