package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.ChainPhrases;
import dev.kubeskim.cache.Relist;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.UpstreamShape;
import dev.kubeskim.cache.View;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Judges the replies of an upstream kube-skim. Each may come from another replica, which may have
 * another shape, or be at a lower version than the store.
 *
 * <p>A lower version is no restore of etcd. The replica may lag, or may have listed a quiet
 * resource earlier than the others. But if it has been confirmed since the store reached its own
 * version, it has every write that the store has. Its content must then be the same as ours.
 */
final class Chain {
  /** So many replies in a row in another shape mean that the store's own has gone, or is going. */
  private static final int DETOURS = 5;

  private static final int MOST_MARKS = 16;

  private final Store store;
  private final Ticker clock;

  /** The marks of upstream contents that are known to give the snapshot with this fingerprint. */
  private final Deque<Long> marks = new ArrayDeque<>(1);

  private long marked;
  private long agreedAt = -1;
  private long reachedAt;
  private int detours;

  Chain(Store store, Ticker clock) {
    this.store = store;
    this.clock = clock;
    this.reachedAt = clock.read() - store.sync().staleness().toNanos();
  }

  static @Nullable UpstreamShape shapeOf(@Nullable Report report) {
    return report == null ? null : report.shape();
  }

  /** Fails unless a reply has this shape. An apiserver's is null, and so is its report. */
  static void requireShape(@Nullable Report report, @Nullable UpstreamShape shape) {
    if (!Objects.equals(shapeOf(report), shape)) {
      throw new UpstreamException(
          UpstreamException.OTHER_SHAPE, "the upstream's trimming or scope has changed");
    }
  }

  /** Whether a watch's 410 only says that its replica stayed below our version. */
  static boolean stayedBehind(UpstreamException failure) {
    return failure.code() == 410 && failure.getMessage().contains(ChainPhrases.NOT_REACHED);
  }

  /** Whether a watch's 410 says that the upstream has seen a restore of etcd undo our version. */
  static boolean wentBack(UpstreamException failure) {
    return failure.code() == 410 && failure.getMessage().contains(ChainPhrases.WENT_BACK);
  }

  /**
   * Whether a watch's 410 may be the fence of the upstream's fleet. Our own shape may be the new
   * one, but our clients may have come from a process that had the old.
   */
  static boolean mayBeFence(UpstreamException failure) {
    return failure.getMessage().contains(ChainPhrases.OTHER_SETTINGS)
        || failure.getMessage().equals(PendingDifference.unusable().getMessage());
  }

  /** The store has come to a new version. */
  void moved() {
    reachedAt = clock.read();
  }

  /**
   * Fails if a probe's or a watch's reply cannot speak for the store.
   *
   * @param version the reply's, or zero if it has none
   */
  void check(View view, @Nullable Report report, long version, long sentAt) {
    requireShape(report, view.upstream());
    detours = 0;
    if (report == null || version == 0) {
      return;
    }
    if (version == view.version() && hasOtherNamespaces(view, report)) {
      throw UpstreamException.unsure("the upstream has other objects at our version than it had");
    }
    agreeIfLevel(view, report, version);
    if (version < view.version()
        && isConfirmedSinceOurVersion(report, sentAt)
        && !isKnown(view, report.markAt(version))) {
      throw UpstreamException.unsure("the upstream is current, and yet below our version");
    }
  }

  /**
   * Each replica takes in a namespace at a version of its own, so a watch that moves can miss it.
   */
  private boolean hasOtherNamespaces(View view, Report report) {
    return report.shape().selectsNamespaces()
        && report.version() == agreedAt
        && view.version() == agreedAt
        && marked == view.snapshot().fingerprint()
        && !marks.contains(report.content());
  }

  private boolean isKnown(View view, long mark) {
    return marked == view.snapshot().fingerprint() && marks.contains(mark);
  }

  /** Learns what the upstream calls our content, from a reply at the version that we are at. */
  void agreeIfLevel(View view, Report report, long version) {
    if (version == view.version()) {
      agree(view, report.markAt(version));
    }
  }

  private void agree(View view, long mark) {
    if (marked != view.snapshot().fingerprint()) {
      marked = view.snapshot().fingerprint();
      marks.clear();
    }
    agreedAt = view.version();
    marks.remove(mark);
    marks.addLast(mark);
    if (marks.size() > MOST_MARKS) {
      marks.removeFirst();
    }
  }

  private boolean isConfirmedSinceOurVersion(Report report, long sentAt) {
    return sentAt - report.staleness().toNanos() - reachedAt > 0;
  }

  /**
   * The version at which to take a list. Only a restore of etcd takes the store back, so this fails
   * for the list of a replica that lags.
   */
  long versionFor(Relist list, Report report, long version, long sentAt) {
    View view = store.view();
    if (view == null || version >= view.version()) {
      return version;
    }
    if (report.shape().equals(view.upstream())
        && list.fingerprint() == view.snapshot().fingerprint()) {
      return view.version();
    }
    if (isConfirmedSinceOurVersion(report, sentAt)) {
      return version;
    }
    throw new UpstreamException(
        UpstreamException.BEHIND,
        "list: the upstream has not reached the cache's version " + view.version());
  }

  /** The store has taken a list, which the upstream gave at this version. */
  void listed(View view, @Nullable Report report, long version) {
    moved();
    detours = 0;
    if (report != null) {
      agree(view, report.markAt(version));
    }
  }

  /** Counts a reply in another shape, and says whether to look on for a replica with ours. */
  boolean triesElsewhere() {
    return ++detours < DETOURS;
  }
}
