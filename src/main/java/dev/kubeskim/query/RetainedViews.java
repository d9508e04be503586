package dev.kubeskim.query;

import static java.util.Comparator.comparingLong;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.Catalog;
import dev.kubeskim.cache.Reach;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.View;
import dev.kubeskim.config.Settings;
import dev.kubeskim.memory.ClientMemory;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The views behind the tokens that this process has issued, so that those outlast the change log.
 * Lists of the same content share an entry. It never refuses one: to make room it drops those whose
 * lists have all been read to the end, and then the oldest. Their tokens fall back on the log.
 */
@Singleton
public final class RetainedViews {
  /** How long a token lasts. The promise is a minute. */
  private static final Duration LIFETIME = Duration.ofSeconds(70);

  /** The stores and the reach are the request's, so a token finds nothing of any other. */
  private record Key(List<Store> stores, Reach reach, long checksum) {}

  /**
   * @param unfinished how many lists have yet to reach their last page, as far as is known here
   */
  private record Entry(List<View> views, long ownBytes, long issuedAt, long unfinished) {
    Entry lessOneList() {
      return new Entry(views, ownBytes, issuedAt, Math.max(0, unfinished - 1));
    }

    boolean isFinished() {
      return unfinished == 0;
    }
  }

  private final int maxEntries;
  private final ClientMemory.Loan loan;
  private final Ticker clock;
  private final InstantSource calendar;

  /** In the order of their latest tokens. */
  private final Map<Key, Entry> entries = new LinkedHashMap<>();

  private long heldBytes;

  @Inject
  RetainedViews(Settings settings, ClientMemory memory, Ticker clock, InstantSource calendar) {
    this(settings.skim().limits().snapshots(), memory, clock, calendar);
  }

  RetainedViews(int maxEntries, ClientMemory memory, Ticker clock, InstantSource calendar) {
    this.maxEntries = maxEntries;
    this.loan = memory.loan();
    this.clock = clock;
    this.calendar = calendar;
  }

  /** The time for a token that is issued now. */
  long now() {
    return calendar.instant().getEpochSecond();
  }

  /** Whether the process that issued a token may still retain its page. Its clock may be ahead. */
  boolean mayBeRetainedByIssuer(ContinueToken token) {
    return Math.abs(now() - token.issuedAt()) < LIFETIME.toSeconds();
  }

  /** Keeps what a page will need, whose token is being issued. */
  synchronized void retain(Reach reach, Page page, boolean beginsList) {
    Key key = key(reach, page.views(), page.token());
    Entry old = entries.remove(key);
    long unfinished = Math.max(1, (old == null ? 0 : old.unfinished()) + (beginsList ? 1 : 0));
    entries.put(key, new Entry(page.views(), page.ownBytes(), clock.read(), unfinished));
    if (entries.size() > maxEntries) {
      entries.remove(leastNeeded());
    }
    // Requests can rewind views faster than the regular check comes round.
    heldBytes += page.ownBytes() - (old == null ? 0 : old.ownBytes());
    if (page.ownBytes() > 0 && heldBytes > loan.room()) {
      dropExcess();
    }
  }

  private Key leastNeeded() {
    return entries.entrySet().stream()
        .filter(entry -> entry.getValue().isFinished())
        .map(Map.Entry::getKey)
        .findFirst()
        .orElseGet(() -> entries.keySet().iterator().next());
  }

  /** Notes that this page was its list's last. It can be read again while there is room. */
  synchronized void finish(Reach reach, Page page) {
    entries.computeIfPresent(
        key(reach, page.views(), page.token()), (key, entry) -> entry.lessOneList());
  }

  /** The token's page, if it is retained for the stores that these views are of. */
  synchronized @Nullable Page find(Reach reach, List<View> present, ContinueToken token) {
    Entry entry = entries.get(key(reach, present, token));
    return entry == null ? null : new Page(token, entry.views(), entry.ownBytes());
  }

  private static Key key(Reach reach, List<View> views, ContinueToken token) {
    return new Key(views.stream().map(View::store).toList(), reach, token.checksum());
  }

  /** Drops what has expired, and more if writes have made the views too dear for the memory. */
  public synchronized void dropExcess() {
    long now = clock.read();
    entries.values().removeIf(entry -> now - entry.issuedAt() > LIFETIME.toNanos());
    for (heldBytes = measure(); heldBytes > loan.room(); heldBytes = measure()) {
      if (!entries.values().removeIf(Entry::isFinished)) {
        int quarter = (entries.size() + 3) / 4;
        entries.keySet().stream().limit(quarter).toList().forEach(entries::remove);
      }
    }
    loan.set(heldBytes);
  }

  synchronized void forget(@Observes Catalog.Retired event) {
    entries.keySet().removeIf(key -> key.stores().get(0).resource().isRetired());
  }

  /** About how much the views hold beyond the stores as they are now. */
  private long measure() {
    List<View> newestFirst =
        entries.values().stream()
            .flatMap(entry -> entry.views().stream())
            .sorted(comparingLong(View::churn).reversed())
            .toList();
    Map<Store, View> later = new HashMap<>();
    long bytes = entries.values().stream().mapToLong(Entry::ownBytes).sum();
    for (View view : newestFirst) {
      View next = later.put(view.store(), view);
      bytes += view.bytesNotIn(next != null ? next : view.store().view());
    }
    return bytes;
  }
}
