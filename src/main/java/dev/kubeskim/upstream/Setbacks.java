package dev.kubeskim.upstream;

/** Counts the watches that went wrong since a store last moved on or was confirmed. */
final class Setbacks {
  private static final int EARLY_ENDS_TO_FAIL = 3;
  private static final int WATCHES_TO_LIST = 10;

  /** A process that started from disk is not ready meanwhile, so it gives up sooner. */
  private static final int FIRST_HEARTBEATS_TO_LIST = 2;

  private final StoreWriter sink;
  private final Freshness freshness;
  private long version;
  private long confirmations;
  private long probes;
  private int earlyEnds;
  private int fruitless;

  Setbacks(StoreWriter sink, Freshness freshness) {
    this.sink = sink;
    this.freshness = freshness;
  }

  /** Counts an early end, and says whether there have been too many to be routine. */
  boolean endedEarly() {
    forgetIfProgressed();
    return ++earlyEnds >= EARLY_ENDS_TO_FAIL;
  }

  /** Counts a failure to resume, and says whether only a list is left to try. */
  boolean failed(UpstreamException failure) {
    forgetIfProgressed();
    // A list may get past an event that cannot be sent or read. It mends no refusal or overload.
    boolean mendable = failure.code() == UpstreamException.BROKEN || failure.code() == 500;
    return mendable && ++fruitless >= WATCHES_TO_LIST;
  }

  /** Whether a probe has been answered since the last that was counted as unconfirmed. */
  boolean hasNewProbe() {
    return probes != freshness.probes();
  }

  /** The latest probe could not be compared, which is not the watch's fault. */
  void excuseProbe() {
    probes = freshness.probes();
  }

  /** Counts a probe that was not confirmed, and says whether only a list is left to try. */
  boolean notCaughtUp() {
    forgetIfProgressed();
    probes = freshness.probes();
    return ++fruitless >= (confirmations == 0 ? FIRST_HEARTBEATS_TO_LIST : WATCHES_TO_LIST);
  }

  private void forgetIfProgressed() {
    if (version != sink.version() || confirmations != freshness.confirmations()) {
      version = sink.version();
      confirmations = freshness.confirmations();
      earlyEnds = fruitless = 0;
    }
  }
}
