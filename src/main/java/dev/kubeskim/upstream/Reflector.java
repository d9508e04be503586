package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.OverBudgetException;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.EventType;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import java.time.Duration;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The rules that keep one store equal to the apiserver, as a state machine. It has no thread and
 * never sleeps: each {@link #step} asks its source once, and gives the pause before the next.
 *
 * <p>A failure leads back to {@code DISCOVER}, and so to a new list, because after a restore of
 * etcd a resumed watch would succeed and keep objects that no longer exist. Only a 429 is tried
 * again.
 */
final class Reflector {
  private static final Logger LOG = Logger.getLogger(Reflector.class);

  /** A starting apiserver says 404 for a moment, so it takes this many in a row to be believed. */
  private static final int NOT_FOUNDS_TO_DROP = 3;

  private static final int EARLY_ENDS_TO_RELIST = 3;
  private static final int PAGE_RETRIES = 5;
  private static final Duration PROGRESS_EVERY = Duration.ofSeconds(5);

  /** Long enough to tell a watch that ends on time from one that ends at once. */
  private static final long MIN_WATCH_SECONDS = 3;

  /** The apiserver gives up on a list after a minute. */
  private static final long MAX_LIST_MILLIS = 65_000;

  private enum Phase {
    /** Find out the resource's path and columns. */
    DISCOVER,
    /** Read one page. After the last, swap the list into the store. */
    LIST,
    /** Apply events for one heartbeat. */
    WATCH,
    /** Confirm the store, since a watch ends on time even while etcd is frozen. */
    PROBE
  }

  /** A list that is under way. */
  private final class Listing {
    final Relist relist = new Relist(store);
    final long startedAt = clock.read();
    long loggedAt = startedAt;
    @Nullable String token;
    int retries;
  }

  private final ListerWatcher source;
  private final StoreWriter sink;
  private final Ticker clock;
  private final Store store;
  private final ResourceSpec spec;
  private final Backoff backoff = new Backoff();

  private Phase phase = Phase.DISCOVER;
  private @Nullable ResourceType type;
  private @Nullable Listing listing;
  private int notFounds;
  private int earlyEnds;
  private int brokenLists;
  private boolean watchForbidden;
  private String lastLogged = "";

  Reflector(ListerWatcher source, StoreWriter sink, Ticker clock) {
    this.source = source;
    this.sink = sink;
    this.clock = clock;
    this.store = sink.store();
    this.spec = store.resource().spec();
  }

  Duration step() {
    try {
      return switch (phase) {
        case DISCOVER -> discover();
        case LIST -> listPage(requireNonNull(type), requireNonNull(listing));
        case WATCH -> watch(requireNonNull(type));
        case PROBE -> probe(requireNonNull(type));
      };
    } catch (UpstreamException e) {
      return recover(e);
    } catch (OverBudgetException e) {
      report(SyncState.FAILED, String.valueOf(e.getMessage()));
    } catch (RuntimeException e) {
      LOG.errorf(e, "%s: internal error", store);
      report(SyncState.FAILED, "internal error: " + e.getClass().getName());
    }
    goBackTo(Phase.DISCOVER);
    return backoff.next(Duration.ZERO);
  }

  private Duration discover() throws UpstreamException {
    Listing next = new Listing();
    sink.catalog().serverVersion(source.serverVersion());
    ResourceType found = source.discover();
    View view = store.view();
    if (found != null) {
      sink.discovered(found);
    } else if (view != null) {
      // Discovery is incomplete while an apiserver starts. Only the list itself can tell.
      found = view.type();
    } else {
      throw new UpstreamException(404, "discovery: " + spec.resource() + " is not listed");
    }
    if (watchForbidden && view != null) {
      // Lists alone would make the cache look healthy, at a great cost to the apiserver.
      source.tryWatch(found, view.version());
    }
    watchForbidden = false;
    type = found;
    listing = next;
    phase = Phase.LIST;
    return Duration.ZERO;
  }

  private Duration listPage(ResourceType listed, Listing list) throws UpstreamException {
    // A list with selectors is silent while the apiserver scans, so each retry waits longer.
    Duration timeout =
        Duration.ofMillis(
            Math.min(spec.freshFor().toMillis() * (1 + brokenLists), MAX_LIST_MILLIS));
    ListMeta page =
        source.list(listed, list.token, timeout, item -> list.relist.add(sink.trim(listed, item)));
    list.token = page.continueToken();
    list.retries = PAGE_RETRIES;
    if (since(list.loggedAt).compareTo(PROGRESS_EVERY) > 0) {
      LOG.infof("%s: listing, %d objects so far", store, list.relist.size());
      list.loggedAt = clock.read();
    }
    if (list.token == null) {
      try {
        list.relist.commit(listed, page.version(), false);
        store.sync().confirm(Duration.ZERO);
      } catch (IllegalArgumentException e) {
        throw UpstreamException.broken("list", e);
      }
      long millis = since(list.startedAt).toMillis();
      LOG.infof("%s: listed %d objects in %d ms", store, list.relist.size(), millis);
      notFounds = earlyEnds = brokenLists = 0;
      lastLogged = "";
      listing = null;
      phase = Phase.WATCH;
    }
    return Duration.ZERO;
  }

  private Duration watch(ResourceType watched) throws UpstreamException {
    // After an early end, the next confirmation is still due a heartbeat after the last.
    Duration due = spec.heartbeat().minus(requireNonNull(store.status().staleness()));
    long seconds = Math.max(MIN_WATCH_SECONDS, due.plusMillis(500).toSeconds());
    long startedAt = clock.read();
    source.watch(
        watched,
        sink.version(),
        seconds,
        (event, version, object) -> {
          sink.apply(watched, event, version, object);
          earlyEnds = event == EventType.BOOKMARK ? earlyEnds : 0;
        });
    if (since(startedAt).toSeconds() >= seconds - 1) {
      phase = Phase.PROBE;
      return Duration.ZERO;
    }
    if (++earlyEnds >= EARLY_ENDS_TO_RELIST) {
      throw new UpstreamException(UpstreamException.BROKEN, "watch: it keeps ending early");
    }
    // An edit of the CRD ends its watches, and may have changed its version or its columns.
    phase = watched.equals(source.discover()) ? Phase.WATCH : Phase.DISCOVER;
    return Backoff.first(Duration.ZERO);
  }

  private Duration probe(ResourceType probed) throws UpstreamException {
    sink.probed(source.probe(probed));
    backoff.reset();
    earlyEnds = 0;
    lastLogged = "";
    phase = Phase.WATCH;
    return Duration.ZERO;
  }

  private Duration recover(UpstreamException failure) {
    int code = failure.code();
    if (code == 429 && listing != null && listing.retries-- > 0) {
      // A later page is asked for again, so that the pages before it were not read in vain.
      return Backoff.first(failure.retryAfter());
    }
    boolean watching = phase == Phase.WATCH || phase == Phase.PROBE;
    watchForbidden = code == 403 && (watchForbidden || watching);
    brokenLists += code == UpstreamException.BROKEN && phase == Phase.LIST ? 1 : 0;
    notFounds = code == 404 ? notFounds + 1 : 0;
    goBackTo(code == 429 && watching ? Phase.WATCH : Phase.DISCOVER);
    if (Thread.currentThread().isInterrupted()) {
      return Duration.ZERO;
    }
    if (notFounds >= NOT_FOUNDS_TO_DROP) {
      String reason = "the apiserver does not serve " + spec.resource() + ": is its CRD installed?";
      report(SyncState.ABSENT, reason);
    } else if (code == 410 && watching) {
      LOG.infof("%s: %s", store, failure.getMessage());
    } else {
      report(failure.isTransient() ? SyncState.SYNCING : SyncState.FAILED, failure.getMessage());
    }
    if (notFounds > 0 && notFounds < NOT_FOUNDS_TO_DROP) {
      // After a long outage, do not take minutes over telling whether a 404 is meant.
      backoff.reset();
      return Duration.ofSeconds(1);
    }
    return backoff.next(failure.retryAfter());
  }

  private void goBackTo(Phase next) {
    if (listing != null) {
      listing.relist.abort();
      listing = null;
    }
    phase = next;
  }

  private void report(SyncState withoutSnapshot, String reason) {
    if (!reason.equals(lastLogged)) {
      lastLogged = reason;
      LOG.warnf("%s: %s; retrying", store, reason);
    }
    sink.failed(withoutSnapshot, reason);
  }

  private Duration since(long then) {
    return Duration.ofNanos(clock.read() - then);
  }
}
