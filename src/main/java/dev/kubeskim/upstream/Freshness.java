package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncTracker;
import dev.kubeskim.meta.EventType;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Decides up to what time a store has every write.
 *
 * <p>A probe gives the version that etcd had when it was sent. That time is <em>proved</em> once
 * the watch reaches the version. But writes to other resources raise etcd's version too, and many
 * apiservers never tell a watch of those. There the time is <em>presumed</em> if the watch is quiet
 * and the probe agrees with the store, and is withdrawn if an earlier write turns up after all.
 *
 * <p>An upstream kube-skim says how stale it is with each reply, and that is added. Nothing is
 * presumed of it, since each watch's reply is as good as a probe of the replica that serves it.
 */
final class Freshness {
  private static final int MAX_PROBES = 32;
  private static final int PROOFS_TO_RELY_ON_BOOKMARKS = 3;

  /** How long a healthy watch may take over a write that was made before it began. */
  private static final Duration IN_FLIGHT = Duration.ofSeconds(2);

  private static final class Probe {
    final long version;
    final long sentAt;
    final @Nullable Report report;

    /** When the first watch after it began. */
    @Nullable Long watchedAt;

    boolean compared;
    boolean presumed;

    Probe(long version, long sentAt, @Nullable Report report) {
      this.report = report;
      this.version = version;
      this.sentAt = sentAt;
    }
  }

  private final SyncTracker sync;
  private final Ticker clock;
  private final Duration heartbeat;

  /** A narrower watch gets bookmarks for writes outside its scope, which may cease. */
  private final boolean watchesAll;

  /** The probes whose versions the store has not reached, oldest first. */
  private final Deque<Probe> ahead = new ArrayDeque<>();

  private long provedAt;

  /** What an upstream said of itself at that time. */
  private @Nullable Report provedBy;

  private long probedAt;
  private long probes;
  private long confirmations;

  /** How many probes in a row a bookmark has proved before the next was sent. */
  private int bookmarkProofs;

  private boolean atBookmark;

  /** After a late event, quiet means nothing until this time. */
  private long lagsUntil;

  /** The store is known to lack a write while it stays at this version. */
  private long lacksAt = -1;

  Freshness(Store store, Ticker clock) {
    ResourceSpec spec = store.resource().spec();
    this.sync = store.sync();
    this.clock = clock;
    this.heartbeat = spec.heartbeat();
    this.watchesAll = store.namespace() == null && spec.selectorParameters().isEmpty();
    this.provedAt = clock.read() - sync.staleness().toNanos();
    this.probedAt = provedAt;
    this.lagsUntil = provedAt;
  }

  Duration untilProbe() {
    return heartbeat.minusNanos(clock.read() - probedAt);
  }

  void postponeProbe(Duration pause) {
    probedAt = clock.read() + pause.minus(heartbeat).toNanos();
  }

  /** How many probes have been answered. */
  long probes() {
    return probes;
  }

  /** How often the store has been confirmed, by proof or by presumption. */
  long confirmations() {
    return confirmations;
  }

  /** Whether the latest probe is proved or presumed. */
  boolean isCaughtUp() {
    return ahead.isEmpty() || ahead.getLast().presumed;
  }

  /** Whether etcd is known to be at a later version than the store. */
  boolean isEtcdAhead() {
    return !ahead.isEmpty();
  }

  /** Whether it is worth waiting for a bookmark to prove the latest probe. */
  boolean expectsBookmark() {
    return bookmarkProofs > 0;
  }

  /** The store holds a list that was read from etcd, and asked for at this time. */
  void listed(long sentAt, @Nullable Report report) {
    bookmarkProofs = 0;
    lacksAt = -1;
    probedAt = sentAt;
    levelWith(report, sentAt);
  }

  /** The store has all that the server had, when it was asked at this time. */
  void levelWith(@Nullable Report report, long sentAt) {
    ahead.clear();
    provedAt = sentAt;
    provedBy = report;
    confirm();
  }

  void probed(long version, long sentAt, @Nullable Report report) {
    if (report != null) {
      // Those were answered by a replica that is further on, and must not hold this one up.
      ahead.removeIf(earlier -> earlier.version > version);
    }
    if (!ahead.isEmpty() && !reliesOnBookmarks()) {
      bookmarkProofs = 0;
    }
    if (ahead.size() == MAX_PROBES) {
      ahead.removeFirst();
    }
    probes++;
    ahead.addLast(new Probe(version, sentAt, report));
    probedAt = sentAt;
  }

  void watchBegins() {
    Probe latest = ahead.peekLast();
    if (latest != null && latest.watchedAt == null) {
      latest.watchedAt = clock.read();
    }
  }

  /** The apiserver may be another from here on, whose bookmarks do not advance. */
  void resumed() {
    bookmarkProofs = 0;
  }

  /** An event or a bookmark has moved the store on. */
  void advanced(EventType event, long version) {
    atBookmark = event == EventType.BOOKMARK;
    if (!atBookmark && isLate(version)) {
      lagsUntil = clock.read() + heartbeat.toNanos();
      withdraw(version, "the watch delivers changes late");
    }
    reached(version);
  }

  private boolean isLate(long version) {
    for (Probe probe : ahead) {
      if (probe.compared
          && version <= probe.version
          && probe.watchedAt != null
          && clock.read() - probe.watchedAt > IN_FLIGHT.toNanos()) {
        return true;
      }
    }
    return false;
  }

  /** The store has every write up to this version. */
  void reached(long version) {
    int before = ahead.size();
    while (!ahead.isEmpty() && ahead.getFirst().version <= version) {
      Probe proved = ahead.removeFirst();
      provedAt = proved.sentAt;
      provedBy = proved.report;
    }
    if (ahead.size() == before) {
      return;
    }
    if (atBookmark && watchesAll) {
      bookmarkProofs = before == 1 ? bookmarkProofs + 1 : 0;
      atBookmark = false;
    }
    confirm();
  }

  /** Whether agreement with the latest probe would count for a store at this version. */
  boolean mayPresume(long version) {
    return clock.read() - lagsUntil >= 0
        && !isLacking(version)
        && !(reliesOnBookmarks() && ahead.size() > 1);
  }

  private boolean reliesOnBookmarks() {
    return bookmarkProofs >= PROOFS_TO_RELY_ON_BOOKMARKS;
  }

  /** The watch is quiet, and the latest probe agrees with the store. */
  void presume() {
    Probe latest = ahead.getLast();
    latest.compared = latest.presumed = true;
    confirm();
  }

  /** The watch has had its time to deliver what came before the latest probe. */
  void expectNoEarlierEvent() {
    ahead.getLast().compared = true;
  }

  /** A store at one version lacks a write that was made at another, or before it. */
  void lacks(long version, long written) {
    lacksAt = version;
    withdraw(written, "the watch has not delivered a change that the apiserver has");
  }

  boolean isLacking(long version) {
    return version == lacksAt;
  }

  /** The write may have been outside the selectors, so that no event will ever bring it. */
  void forgetLack() {
    lacksAt = -1;
  }

  private void withdraw(long written, String reason) {
    ahead.forEach(probe -> probe.presumed &= probe.version < written);
    sync.backdate(staleness());
    sync.doubt(reason);
  }

  private void confirm() {
    confirmations++;
    if (provedBy == null) {
      sync.confirm(staleness());
    } else {
      sync.confirm(staleness(), provedBy.staleness(), provedBy.doubt());
    }
  }

  private Duration staleness() {
    long currentAt = provedAt;
    for (Probe probe : ahead) {
      currentAt = probe.presumed ? probe.sentAt : currentAt;
    }
    return Duration.ofNanos(clock.read() - currentAt);
  }
}
