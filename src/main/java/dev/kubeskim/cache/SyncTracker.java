package dev.kubeskim.cache;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a store's reflector has reported of its contact with the apiserver. */
public final class SyncTracker {

  private static final SyncStatus FIRST_LIST =
      new SyncStatus(SyncState.SYNCING, "the first list has not finished", null);

  private static final String UNCONFIRMED = "the apiserver has not confirmed the cache";

  private static final Duration ROUNDING = Duration.ofSeconds(1);

  private final AtomicReference<@Nullable Long> withdrawnTo = new AtomicReference<>();
  private final Ticker clock;
  private final Duration freshFor;
  private final Set<Contact> contacts = new CopyOnWriteArraySet<>();
  private volatile @Nullable SyncStatus failure;
  private volatile String doubt = UNCONFIRMED;
  private volatile Contact contact = Contact.UNKNOWN;
  private volatile @Nullable Supplier<SyncStatus> namespaces;
  private volatile String upstreamDoubt = "";
  private volatile long currentAt;

  /** As {@link #currentAt}, leaving out the staleness that an upstream had itself. */
  private volatile long levelAt;

  private volatile long activeAt;

  SyncTracker(Ticker clock, Duration freshFor) {
    this.clock = clock;
    this.freshFor = freshFor;
    this.currentAt = clock.read();
    this.levelAt = currentAt;
    this.activeAt = currentAt;
  }

  /**
   * Makes the store no better and no fresher than its choice of namespaces, whose status must
   * always have a staleness.
   */
  public void dependOn(Supplier<SyncStatus> choiceOfNamespaces) {
    namespaces = choiceOfNamespaces;
  }

  SyncStatus status(boolean hasSnapshot) {
    SyncStatus own = ownStatus(hasSnapshot);
    Supplier<SyncStatus> choice = namespaces;
    SyncStatus theirs = choice == null ? null : choice.get();
    if (theirs == null) {
      return own;
    }
    if (!hasSnapshot) {
      return failure == null && theirs.state().compareTo(SyncState.STALE) > 0
          ? new SyncStatus(theirs.state(), theirs.reason(), null)
          : own;
    }
    SyncState state = theirs.state() == SyncState.SYNCED ? SyncState.SYNCED : SyncState.STALE;
    return own.and(new SyncStatus(state, theirs.reason(), theirs.staleness()));
  }

  private SyncStatus ownStatus(boolean hasSnapshot) {
    SyncStatus known = failure;
    if (!hasSnapshot) {
      return known != null ? known : FIRST_LIST;
    }
    Duration staleness = Duration.ofNanos(clock.read() - currentAt);
    if (known != null) {
      return new SyncStatus(SyncState.STALE, known.reason(), staleness);
    }
    String reason = clock.read() - levelAt > freshFor.toNanos() ? doubt : upstreamDoubt;
    return new SyncStatus(reason.isEmpty() ? SyncState.SYNCED : SyncState.STALE, reason, staleness);
  }

  /** The content has every write that was made longer ago than this. */
  public Duration staleness() {
    Duration own = Duration.ofNanos(clock.read() - currentAt);
    Supplier<SyncStatus> choice = namespaces;
    Duration theirs = choice == null ? null : choice.get().staleness();
    return theirs == null || theirs.compareTo(own) < 0 ? own : theirs;
  }

  /** The staleness of the present content from now on, which later confirmations are not about. */
  public Supplier<Duration> stalenessOfPresentContent() {
    long then = namespaces == null ? currentAt : clock.read() - staleness().toNanos();
    return () -> Duration.ofNanos(clock.read() - then);
  }

  /** The content has every write that was made longer ago than this, and is being kept current. */
  public void confirm(Duration ago) {
    confirm(ago, Duration.ZERO, "");
  }

  /**
   * The same for content that was level with an upstream kube-skim that long ago.
   *
   * @param inherited the upstream's staleness then, which is added
   * @param itsDoubt why the upstream was stale, or empty
   */
  public void confirm(Duration ago, Duration inherited, String itsDoubt) {
    levelAt = clock.read() - ago.toNanos();
    setStaleness(ago.plus(inherited));
    upstreamDoubt = itsDoubt;
    failure = null;
    doubt = UNCONFIRMED;
    contact(Contact.CAUGHT_UP);
  }

  /** Sets the staleness, and says nothing of whether the content is being kept current. */
  public void backdate(Duration staleness) {
    levelAt = clock.read() - staleness.toNanos();
    setStaleness(staleness);
  }

  /** The part of the staleness that is an upstream's. */
  public Duration inherited() {
    return Duration.ofNanos(Math.max(0, levelAt - currentAt));
  }

  private void setStaleness(Duration staleness) {
    long time = clock.read() - staleness.toNanos();
    if (currentAt - time > ROUNDING.toNanos()) {
      withdrawnTo.updateAndGet(before -> before != null && before - time < 0 ? before : time);
    }
    currentAt = time;
  }

  /**
   * The staleness, had nothing been confirmed after the confirmations that have proved wrong since
   * the last call. It applies to copies of the earlier content, and is for one caller.
   */
  public Duration takeWorstStaleness() {
    Long time = withdrawnTo.getAndSet(null);
    Duration present = staleness();
    return time == null
        ? present
        : Duration.ofNanos(Math.max(present.toNanos(), clock.read() - time));
  }

  /** Gives the reason to report, unless the next confirmation comes in time. */
  public void doubt(String reason) {
    SyncStatus earlier = failure;
    failure = earlier == null ? null : new SyncStatus(earlier.state(), reason, null);
    doubt = reason;
  }

  /** Records why the cache cannot be kept current. Any snapshot goes on being served, as stale. */
  public void fail(SyncState withoutSnapshot, String reason) {
    failure = new SyncStatus(withoutSnapshot, reason, null);
  }

  public Contact contact() {
    return contact;
  }

  public void contact(Contact learned) {
    contacts.add(learned);
    contact = learned;
  }

  /** Whether the reflector has learned this at any time. */
  boolean hasBeen(Contact learned) {
    return contacts.contains(learned);
  }

  /** The reflector has sent a request or received bytes, so it is not stuck. */
  public void noteActivity() {
    activeAt = clock.read();
  }

  public Duration idleTime() {
    return Duration.ofNanos(clock.read() - activeAt);
  }
}
