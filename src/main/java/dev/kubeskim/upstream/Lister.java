package dev.kubeskim.upstream;

import static dev.kubeskim.upstream.ListerWatcher.NOW;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.Census;
import dev.kubeskim.cache.Horizon;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import dev.kubeskim.meta.ListMeta;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.upstream.ListerWatcher.ListOptions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Knows whether a store needs a list, and reads it in the way that is cheapest and still safe. */
final class Lister {
  private static final Logger LOG = Logger.getLogger(Lister.class);

  static final int PAGE_RETRIES = 5;
  private static final int EXPIRIES_TO_STOP_PAGING = 2;
  private static final long MAX_JITTER_MILLIS = 5000;
  private static final Duration PROGRESS_EVERY = Duration.ofSeconds(5);

  /** The apiserver gives up on a list after a minute. */
  static final long MAX_LIST_MILLIS = 65_000;

  /** Why a store that has content must be listed again. A later one overrules an earlier. */
  enum Need {
    NONE,
    /** The watch cache has left our version behind, so a list from it cannot take us back. */
    EXPIRED,
    /** Watching does not help, or a restore of etcd cannot be ruled out. */
    UNSURE,
    /** The store's versions are of a history that etcd has lost. */
    RESTORED
  }

  /** A list that is under way. It holds a turn. */
  private final class Listing {
    final Relist relist = sink.beginList();
    final long startedAt = clock.read();
    long loggedAt = startedAt;
    ListOptions next = firstPage();
    int retries;

    /** What an upstream said with the first page, which dates them all. */
    @Nullable Report report;
  }

  private final ListerWatcher source;
  private final StoreWriter sink;
  private final Freshness freshness;
  private final Supplier<Turns.Turn> turns;
  private final Chain chain;
  private final Ticker clock;
  private final Store store;
  private final ResourceSpec spec;

  private Need need = Need.NONE;
  private volatile Turns.@Nullable Turn turn;
  private @Nullable Listing listing;
  private int brokenLists;
  private int expiries;

  Lister(
      ListerWatcher source,
      StoreWriter sink,
      Freshness freshness,
      Chain chain,
      Supplier<Turns.Turn> turns,
      Ticker clock) {
    this.source = source;
    this.sink = sink;
    this.freshness = freshness;
    this.chain = chain;
    this.turns = turns;
    this.clock = clock;
    this.store = sink.store();
    this.spec = store.resource().spec();
  }

  void require(Need cause) {
    need = cause.compareTo(need) > 0 ? cause : need;
  }

  boolean isNeeded(ResourceType type) {
    View view = store.view();
    return need != Need.NONE || view == null || !view.type().equals(type);
  }

  /** The pause before a list. What makes one process list again makes a whole fleet do so. */
  Duration jitter() {
    long most = Math.min(MAX_JITTER_MILLIS, spec.heartbeat().toMillis() / 6);
    return Duration.ofMillis(store.view() == null ? 0 : ThreadLocalRandom.current().nextLong(most));
  }

  boolean usesWatchCache() {
    return need == Need.EXPIRED && store.view() != null && source.report() == null;
  }

  private ListOptions firstPage() {
    if (source.report() != null) {
      // A kube-skim streams any list from memory, and one reply is of one replica and one shape.
      return new ListOptions(false, null, NOW);
    }
    // With a limit, older apiservers would pass over their watch cache.
    return usesWatchCache()
        ? new ListOptions(false, null, sink.version())
        : new ListOptions(expiries < EXPIRIES_TO_STOP_PAGING, null, NOW);
  }

  /** Reads a page. If it is the last, swaps the list into the store and gives true. */
  CompletableFuture<Boolean> readPage(ResourceType type) {
    if (listing != null) {
      return readPage(type, listing);
    }
    Turns.Turn asked = turns.get();
    turn = asked;
    return asked
        .granted()
        .thenCompose(
            unused -> {
              listing = new Listing();
              return readPage(type, listing);
            });
  }

  /** Whether others' lists keep it waiting. Any thread may ask. */
  boolean waitsForTurn() {
    Turns.Turn asked = turn;
    return asked != null && !asked.granted().isDone();
  }

  private CompletableFuture<Boolean> readPage(ResourceType type, Listing list) {
    // A list with selectors is silent while the apiserver scans, so each retry waits longer.
    long millis = Math.min(spec.freshFor().toMillis() * (1 + brokenLists), MAX_LIST_MILLIS);
    return source
        .list(type, list.next, Duration.ofMillis(millis), item -> sink.add(list.relist, type, item))
        .thenCompose(
            page -> {
              if (list.next.token() == null) {
                list.report = source.report();
              }
              Chain.requireShape(source.report(), Chain.shapeOf(list.report));
              if (page.continueToken() != null) {
                turnPage(list, page);
                return completedFuture(false);
              }
              return census(type, page.version())
                  .thenAccept(census -> commit(type, list, page.version(), census.orElse(null)))
                  .thenApply(unused -> true);
            });
  }

  private void turnPage(Listing list, ListMeta page) {
    list.next = new ListOptions(true, page.continueToken(), NOW);
    list.retries = PAGE_RETRIES;
    if (since(list.loggedAt).compareTo(PROGRESS_EVERY) > 0) {
      LOG.infof("%s: listing, %d objects so far", store, list.relist.size());
      list.loggedAt = clock.read();
    }
  }

  private void commit(ResourceType type, Listing list, long listedAt, @Nullable Census census) {
    boolean consistent = !usesWatchCache();
    Report report = list.report;
    long version =
        report == null || need == Need.RESTORED
            ? listedAt
            : chain.versionFor(list.relist, report, listedAt, list.startedAt);
    List<String> unsupplied = store.resource().shape().unsupplied();
    store.census(census);
    try {
      sink.commit(list.relist, type, version, need == Need.RESTORED, Chain.shapeOf(report));
    } catch (IllegalArgumentException e) {
      throw UpstreamException.broken("list", e);
    }
    chain.listed(sink.view(), report, listedAt);
    store.resource().shape().unsupplied().stream()
        .filter(line -> !unsupplied.contains(line))
        .forEach(LOG::warn);
    if (consistent) {
      freshness.listed(list.startedAt, report);
      store.horizon(new Horizon(version, list.startedAt));
    }
    long millis = since(list.startedAt).toMillis();
    LOG.infof("%s: listed %d objects in %d ms", store, list.relist.size(), millis);
    need = Need.NONE;
    brokenLists = expiries = 0;
    abort();
  }

  private CompletableFuture<Optional<Census>> census(ResourceType type, long version) {
    if (!spec.hasSelectors() || source.report() != null) {
      return completedFuture(Optional.empty());
    }
    return Futures.catching(
        source
            .probe(type, version)
            .thenApply(
                reply ->
                    Optional.ofNullable(reply.version() == version ? reply.count() : null)
                        .map(count -> new Census(version, count))),
        // It is one check among several, and not worth another list.
        failure -> completedFuture(Optional.empty()));
  }

  /** Learns from a page that failed, and says whether to ask for that page again. */
  boolean retries(UpstreamException failure) {
    int code = failure.code();
    if (listing == null) {
      return false;
    }
    if (code == 429) {
      // A later page is asked for again, so that the pages before it were not read in vain.
      return listing.retries-- > 0;
    }
    brokenLists += code == UpstreamException.BROKEN ? 1 : 0;
    if (listing.next.paged()) {
      expiries += code == 410 ? 1 : 0;
    } else if (code != 403 && code != 404) {
      // One reply may be more than the link carries in the apiserver's minute. Pages may do.
      require(Need.UNSURE);
      expiries = 0;
    }
    return false;
  }

  /** Gives back the turn and the memory of any list that is under way. */
  void abort() {
    if (listing != null) {
      listing.relist.abort();
      listing = null;
    }
    Turns.Turn asked = turn;
    turn = null;
    if (asked != null) {
      asked.giveBack();
    }
  }

  private Duration since(long then) {
    return Duration.ofNanos(clock.read() - then);
  }
}
