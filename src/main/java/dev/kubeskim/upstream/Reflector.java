package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.OverBudgetException;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.ResourceType;
import dev.kubeskim.cache.State;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one store equal to the apiserver, for ever, on a thread of its own.
 *
 * <p>It has two steps. {@link #sync} discovers the resource and lists it. {@link #follow} watches
 * for one heartbeat. Every failure but a 429 leads back to {@code sync}: after a restore of etcd a
 * resumed watch would succeed, and keep objects that no longer exist.
 */
final class Reflector implements Runnable {
  private static final Logger LOG = Logger.getLogger(Reflector.class);

  /** A starting apiserver says 404 for a moment, so a snapshot outlasts this many less one. */
  private static final int MISSES_TO_VANISH = 3;

  private static final int EARLY_ENDS_TO_RELIST = 3;

  /** Long enough to tell a watch that ends on time from one that ends at once. */
  private static final long MIN_WATCH_SECONDS = 3;

  /** The apiserver gives up on a list after a minute. */
  private static final Duration MAX_PATIENCE = Duration.ofSeconds(65);

  private final Catalog catalog;
  private final Store store;
  private final ResourceSpec spec;
  private final Apiserver apiserver;
  private final Runnable afterStep;
  private final Backoff backoff = new Backoff();
  private @Nullable ListWatch following;
  private int misses;
  private int earlyEnds;
  private boolean watchForbidden;
  private int brokenLists;
  private String reported = "";

  Reflector(Catalog catalog, Store store, Apiserver apiserver, Runnable afterStep) {
    this.catalog = catalog;
    this.store = store;
    this.spec = store.resource().spec();
    this.apiserver = apiserver;
    this.afterStep = afterStep;
  }

  @Override
  public void run() {
    try (apiserver) {
      while (!Thread.currentThread().isInterrupted()) {
        Duration pause = step();
        afterStep.run();
        Thread.sleep(pause.toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      store.abandon();
    }
  }

  /** Takes one step, and gives the pause before the next. */
  private Duration step() {
    try {
      return following == null ? sync() : follow(following);
    } catch (UpstreamException e) {
      return recover(e);
    } catch (OverBudgetException e) {
      following = null;
      report(State.FAILED, String.valueOf(e.getMessage()));
    } catch (RuntimeException e) {
      LOG.errorf(e, "%s: internal error", store);
      following = null;
      report(State.FAILED, "internal error: " + e.getClass().getName());
    }
    return backoff.next(Duration.ZERO);
  }

  private Duration sync() throws UpstreamException, OverBudgetException {
    long started = System.nanoTime();
    Discovery discovery = new Discovery(apiserver, store.resource());
    catalog.serverVersion(discovery.serverVersion());
    ListWatch listWatch = new ListWatch(apiserver, store, discover(discovery));
    if (watchForbidden && store.view() != null) {
      // Lists alone would make the cache look healthy, at a great cost to the apiserver.
      listWatch.tryWatch();
    }
    watchForbidden = false;
    list(listWatch);
    following = listWatch;
    misses = 0;
    earlyEnds = 0;
    reported = "";
    LOG.infof(
        "%s: listed %d objects in %d ms",
        store,
        requireNonNull(store.view()).snapshot().size(),
        Duration.ofNanos(System.nanoTime() - started).toMillis());
    return Duration.ZERO;
  }

  /** A list with selectors is silent while the apiserver scans, so each retry waits longer. */
  private void list(ListWatch listWatch) throws UpstreamException, OverBudgetException {
    Duration patience = spec.freshFor().multipliedBy(1L + brokenLists);
    try {
      listWatch.list(Collections.min(List.of(patience, MAX_PATIENCE)));
      brokenLists = 0;
    } catch (UpstreamException e) {
      if (e.code() == UpstreamException.BROKEN) {
        brokenLists++;
      }
      throw e;
    }
  }

  private ResourceType discover(Discovery discovery) throws UpstreamException {
    ResourceType type = discovery.find();
    if (type == null) {
      // Discovery is incomplete while an apiserver starts. Only the list itself can tell.
      View view = store.view();
      if (view != null) {
        return view.type();
      }
      throw new UpstreamException(404, "discovery: " + spec.resource() + " is not listed");
    }
    CachedResource owner = catalog.assign(store.resource(), type);
    if (owner != null) {
      throw new UpstreamException(
          UpstreamException.MISFIT,
          "%s and %s both mean %s: remove one"
              .formatted(spec.key("resource"), owner.spec().key("resource"), type.qualifiedName()));
    }
    if (store.namespace() != null && !type.namespaced()) {
      throw new UpstreamException(
          UpstreamException.MISFIT,
          type.qualifiedName() + " is cluster-scoped: remove " + spec.key("namespaces"));
    }
    return type;
  }

  private Duration follow(ListWatch listWatch) throws UpstreamException, OverBudgetException {
    // After an early end, the next confirmation is still due a heartbeat after the last.
    Duration due = spec.heartbeat().minus(requireNonNull(store.status().staleness()));
    ListWatch.Watched watched =
        listWatch.watch(Math.max(MIN_WATCH_SECONDS, due.plusMillis(500).toSeconds()));
    if (watched.onTime()) {
      // Silence proves nothing: a watch ends on time even while etcd is frozen.
      listWatch.probe();
      backoff.reset();
      earlyEnds = 0;
      reported = "";
      return Duration.ZERO;
    }
    earlyEnds = watched.sawEvents() ? 1 : earlyEnds + 1;
    if (earlyEnds >= EARLY_ENDS_TO_RELIST) {
      throw new UpstreamException(UpstreamException.BROKEN, "watch: it keeps ending early");
    }
    // An edit of the CRD ends its watches, and may have changed its version or its columns.
    if (!listWatch.type().equals(new Discovery(apiserver, store.resource()).find())) {
      following = null;
    }
    return Backoff.first(Duration.ZERO);
  }

  private Duration recover(UpstreamException failure) {
    boolean expired = failure.code() == 410 && following != null;
    watchForbidden = failure.code() == 403 && (watchForbidden || following != null);
    if (failure.code() != 429) {
      following = null;
    }
    misses = failure.code() == 404 ? misses + 1 : 0;
    if (Thread.currentThread().isInterrupted()) {
      return Duration.ZERO;
    }
    if (misses >= MISSES_TO_VANISH) {
      String reason = "the apiserver does not serve " + spec.resource() + ": is its CRD installed?";
      log(reason);
      store.vanish(reason);
    } else if (expired) {
      LOG.infof("%s: %s", store, failure.getMessage());
    } else {
      report(failure.isTransient() ? State.SYNCING : State.FAILED, failure.getMessage());
    }
    if (misses > 0 && misses < MISSES_TO_VANISH) {
      // After a long outage, do not take minutes over telling whether a 404 is meant.
      backoff.reset();
      return Duration.ofSeconds(1);
    }
    return backoff.next(failure.retryAfter());
  }

  private void report(State withoutSnapshot, String reason) {
    log(reason);
    store.fail(withoutSnapshot, reason);
  }

  private void log(String reason) {
    if (!reason.equals(reported)) {
      reported = reason;
      LOG.warnf("%s: %s; retrying", store, reason);
    }
  }
}
