package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNullElse;

import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.Readiness;
import dev.kubeskim.client.ClusterCredentials;
import dev.kubeskim.config.Reloader;
import dev.kubeskim.config.ResourceEntry;
import dev.kubeskim.config.Settings;
import dev.kubeskim.meta.ApiResources;
import dev.kubeskim.persist.Persistence;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the set of caches in step with the settings files and with the cluster's discovery. Each of
 * the two has a thread if it is followed at all, so that neither waits for the other.
 */
@Singleton
final class Follower {
  private static final Logger LOG = Logger.getLogger(Follower.class);

  private static final int READS_A_HEARTBEAT = 6;

  /** One round of a loop, which gives the pause before the next. */
  private interface Step {
    Duration run();
  }

  private final Settings settings;
  private final Catalog catalog;
  private final Readiness readiness;
  private final ResourceManager manager;
  private final Provider<ClusterCredentials> credentials;
  private final Roster roster;
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final Semaphore newEntries = new Semaphore(0);
  private final Backoff backoff = new Backoff();

  private Roster.@Nullable Choice chosen;
  private boolean readsDiscovery;

  Follower(
      Settings settings,
      Catalog catalog,
      Readiness readiness,
      ResourceManager manager,
      Persistence disk,
      Provider<ClusterCredentials> credentials) {
    this.settings = settings;
    this.catalog = catalog;
    this.readiness = readiness;
    this.manager = manager;
    this.credentials = credentials;
    this.roster = new Roster(settings.hasWildcards() ? disk.savedTypes() : List.of());
  }

  void start(@Observes StartupEvent event, Reloader reloader) {
    configure(settings.entries(), settings.skim().limits().resources());
    if (settings.skim().reload()) {
      repeat("settings", () -> reloader.step(this::configure), new Semaphore(0), () -> {});
    }
  }

  /** Waits for each thread, which must close its client while Vert.x is still open. */
  void stop(@Observes ShutdownEvent event) throws InterruptedException {
    // By index, because the thread of the settings may yet start the other.
    for (int i = 0; i < threads.size(); i++) {
      threads.get(i).interrupt();
      threads.get(i).join(TaskQueue.LONGEST_STOP.toMillis());
    }
  }

  private synchronized void configure(List<ResourceEntry> entries, int limit) {
    roster.configure(entries, limit, catalog.resources());
    apply();
    if (readsDiscovery) {
      newEntries.release();
    } else if (entries.stream().anyMatch(ResourceEntry::hasWildcards)) {
      readsDiscovery = true;
      ClusterDiscovery discovery = new ClusterDiscovery(credentials.get());
      repeat("discovery", () -> read(discovery), newEntries, discovery::close);
    }
  }

  private synchronized List<ResourceEntry> entries() {
    return roster.entries();
  }

  private Duration read(ClusterDiscovery discovery) {
    List<ResourceEntry> entries = entries();
    Duration heartbeat = settings.skim().heartbeat();
    if (entries.stream().noneMatch(ResourceEntry::hasWildcards)) {
      discovery.close();
      return heartbeat;
    }
    try {
      ApiResources served = discovery.read(entries);
      learn(entries, () -> roster.discovered(served));
      if (served.starting()) {
        return backoff.next(Duration.ZERO);
      }
      backoff.reset();
      // A server that has to be asked for each group is asked less often.
      long millis = heartbeat.toMillis() / READS_A_HEARTBEAT * Math.max(1, discovery.cost() / 2);
      return Duration.ofMillis(ThreadLocalRandom.current().nextLong(millis * 4 / 5, millis));
    } catch (IOException e) {
      if (!Thread.currentThread().isInterrupted()) {
        learn(entries, () -> roster.failed(requireNonNullElse(e.getMessage(), e.toString())));
      }
      return backoff.next(discovery.retryAfter());
    }
  }

  /**
   * An answer for entries that have been replaced meanwhile may lack the groups of the new ones.
   */
  private synchronized void learn(List<ResourceEntry> askedFor, Runnable news) {
    if (askedFor.equals(roster.entries())) {
      news.run();
      apply();
    }
  }

  private void apply() {
    Roster.Choice before = chosen;
    if (before != null) {
      // Nobody may have asked since the process turned ready.
      readiness.isReady(!settings.authenticates());
    }
    readiness.change(
        wasReady -> {
          Roster.Choice choice = roster.choose(catalog.resources(), !wasReady);
          if (!choice.equals(before)) {
            report(before == null ? Membership.NONE : before.membership(), choice.membership());
            manager.reconcile(choice.specs(), choice.membership(), !wasReady);
            chosen = choice;
          }
        });
  }

  private static void report(Membership before, Membership now) {
    List<String> joined =
        now.members().stream().filter(name -> !before.members().contains(name)).sorted().toList();
    List<String> left =
        before.members().stream().filter(name -> !now.members().contains(name)).sorted().toList();
    joined.forEach(name -> LOG.infof("%s: it has joined its wildcard", name));
    left.forEach(name -> LOG.infof("%s: it has left its wildcard", name));
    now.troubles().stream().filter(each -> !before.troubles().contains(each)).forEach(LOG::warn);
  }

  /** Runs a step again and again on a thread of its own. A permit of the alarm ends a pause. */
  private void repeat(String name, Step step, Semaphore alarm, Runnable atEnd) {
    Runnable loop =
        () -> {
          try {
            while (true) {
              if (alarm.tryAcquire(attempt(name, step).toMillis(), TimeUnit.MILLISECONDS)) {
                alarm.drainPermits();
              }
            }
          } catch (InterruptedException stopped) {
            atEnd.run();
          }
        };
    Thread thread = new Thread(loop, name);
    thread.setDaemon(true);
    threads.add(thread);
    thread.start();
  }

  private Duration attempt(String name, Step step) {
    try {
      return step.run();
    } catch (RuntimeException bug) {
      LOG.errorf(bug, "internal error in following the %s; retrying", name);
      return settings.skim().heartbeat();
    }
  }
}
