package dev.kubeskim.server;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.config.Settings;
import dev.kubeskim.config.SettingsReader;
import dev.kubeskim.config.SettingsSource;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.query.SlowReaders;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/** The beans that are not classes of ours with a constructor to inject. */
@Singleton
final class Beans {
  @Produces @Singleton final Settings settings = SettingsReader.read(SettingsSource.ofProcess());
  @Produces @Singleton final MemoryBudget memory = settings.memory();
  @Produces @Singleton final Ticker clock = Ticker.systemTicker();

  /** Writes make the views of slow readers dearer, also when no new reader comes. */
  void start(@Observes StartupEvent event, Vertx vertx, SlowReaders slowReaders) {
    vertx.setPeriodic(1000, id -> slowReaders.cutOffExcess());
  }
}
