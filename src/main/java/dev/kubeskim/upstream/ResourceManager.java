package dev.kubeskim.upstream;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.toSet;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Membership;
import dev.kubeskim.cache.ObjectPool;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.persist.Persistence;
import io.quarkus.runtime.ShutdownEvent;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Event;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/**
 * Adds, replaces and removes caches while the service runs. A cache that replaces another is filled
 * aside, and the old one is served until then.
 */
@Singleton
public final class ResourceManager {
  private static final Logger LOG = Logger.getLogger(ResourceManager.class);

  private static final long LOOK_EVERY_MILLIS = 50;

  private final Catalog catalog;
  private final Reflectors reflectors;
  private final ObjectPool pool;
  private final Persistence disk;
  private final Ticker clock;
  private final Event<Catalog.Retired> retirements;

  /** It has a thread only while something is being rebuilt. */
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(0, task -> new Thread(task, "rebuilds"));

  private List<CachedResource> wanted = List.of();
  private Map<CachedResource, Succession> bySuccessor = new LinkedHashMap<>();
  private boolean willLook;

  ResourceManager(
      Catalog catalog,
      Reflectors reflectors,
      ObjectPool pool,
      Persistence disk,
      Ticker clock,
      Event<Catalog.Retired> retirements) {
    this.catalog = catalog;
    this.reflectors = reflectors;
    this.pool = pool;
    this.disk = disk;
    this.clock = clock;
    this.retirements = retirements;
    timer.setKeepAliveTime(1, TimeUnit.SECONDS);
  }

  /** Ahead of other observers, so that none can use up the time for the last snapshot. */
  synchronized void stop(@Observes @Priority(0) ShutdownEvent event) throws InterruptedException {
    timer.shutdownNow();
    // First, because a reflector that is stopped empties its store.
    disk.stop();
    reflectors.stopAll();
  }

  /**
   * Caches exactly these. One whose settings are as before keeps its cache and its watchers.
   *
   * @param awaited whether readiness is to wait for those that are new
   */
  public synchronized void reconcile(
      List<ResourceSpec> specs, Membership membership, boolean awaited) {
    if (timer.isShutdown()) {
      return;
    }
    Map<ResourceSpec, CachedResource> bySpec = new HashMap<>();
    catalog.edition().withSuccessors().forEach(resource -> bySpec.put(resource.spec(), resource));
    List<CachedResource> added = new ArrayList<>();
    for (ResourceSpec spec : specs) {
      if (!bySpec.containsKey(spec)) {
        CachedResource resource = new CachedResource(spec, pool, clock);
        bySpec.put(spec, resource);
        added.add(resource);
      }
    }
    if (!awaited) {
      added.forEach(CachedResource::excuse);
    }
    wanted = specs.stream().map(bySpec::get).toList();
    pair();
    publish(membership);
    added.forEach(reflectors::start);
  }

  /** Finds, for each resource that is wanted and not yet served, the one to serve until it is. */
  private void pair() {
    Set<CachedResource> served = Set.copyOf(catalog.resources());
    Set<CachedResource> outgoing = new LinkedHashSet<>(catalog.resources());
    wanted.forEach(outgoing::remove);
    Set<String> names = wanted.stream().map(each -> each.spec().name()).collect(toSet());
    List<CachedResource> incoming = wanted.stream().filter(not(served::contains)).toList();
    Map<CachedResource, CachedResource> predecessors =
        Succession.predecessorsOf(incoming, outgoing);
    // These were successors at the last change, and are now served beside what they were to
    // replace.
    incoming.stream()
        .filter(next -> bySuccessor.containsKey(next) && !predecessors.containsKey(next))
        .forEach(CachedResource::followNobody);
    bySuccessor = new LinkedHashMap<>();
    predecessors.forEach(
        (next, old) -> {
          next.follow(old);
          if (Succession.canStandIn(old, next.spec(), names)) {
            bySuccessor.put(next, new Succession(old, next, clock));
          }
        });
  }

  private synchronized void swapInWhatIsDue() {
    willLook = false;
    if (timer.isShutdown()) {
      return;
    }
    List<CachedResource> due =
        bySuccessor.values().stream()
            .filter(Succession::isDue)
            .map(succession -> succession.rebuild.successor())
            .toList();
    if (due.isEmpty()) {
      lookAgain();
      return;
    }
    due.forEach(bySuccessor::remove);
    publish(catalog.edition().membership());
    due.forEach(each -> LOG.infof("%s: its new cache is being served", each.spec().name()));
  }

  private void publish(Membership membership) {
    Set<CachedResource> gone = new LinkedHashSet<>(catalog.edition().withSuccessors());
    catalog.replace(
        wanted.stream().map(this::standIn).toList(),
        bySuccessor.values().stream().map(succession -> succession.rebuild).toList(),
        membership);
    catalog.edition().withSuccessors().forEach(gone::remove);
    gone.forEach(CachedResource::retire);
    gone.forEach(reflectors::stop);
    disk.sweep();
    if (!gone.isEmpty()) {
      retirements.fire(new Catalog.Retired());
    }
    lookAgain();
  }

  private CachedResource standIn(CachedResource resource) {
    Succession succession = bySuccessor.get(resource);
    return succession == null ? resource : succession.rebuild.predecessor();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for it.
  private void lookAgain() {
    if (!willLook && !bySuccessor.isEmpty()) {
      willLook = true;
      timer.schedule(this::swapInWhatIsDue, LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
    }
  }
}
