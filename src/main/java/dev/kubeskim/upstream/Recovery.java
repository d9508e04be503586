package dev.kubeskim.upstream;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.cache.Contact;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Store;
import dev.kubeskim.cache.SyncState;
import java.time.Duration;
import org.jboss.logging.Logger;

/** Reports a reflector's failures, judges what a run of them means, and gives the pause. */
final class Recovery {
  private static final Logger LOG = Logger.getLogger(Recovery.class);

  /** A starting apiserver says 403 and 404 for a moment, so it takes this many to be believed. */
  private static final int IN_A_ROW = 3;

  private static final Duration OUT_OF_REACH_AFTER = Duration.ofSeconds(3);

  /** Failures of one kind, with none of another between them. */
  private final class Run {
    int length;
    long startedAt;

    void count(boolean goesOn, long attemptedAt) {
      startedAt = length == 0 ? attemptedAt : startedAt;
      length = goesOn ? length + 1 : 0;
    }

    boolean hasLasted(Duration time) {
      return length > 0 && clock.read() - startedAt >= time.toNanos();
    }
  }

  private final ListerWatcher source;
  private final StoreWriter sink;
  private final Freshness freshness;
  private final Ticker clock;
  private final Store store;
  private final ResourceSpec spec;
  private final Backoff backoff = new Backoff();
  private final Run notFound = new Run();
  private final Run refused = new Run();
  private final Run unanswered = new Run();
  private final Run behind = new Run();

  private long confirmations;
  private boolean wasOut;
  private String lastLogged = "";

  Recovery(ListerWatcher source, StoreWriter sink, Freshness freshness, Ticker clock) {
    this.source = source;
    this.sink = sink;
    this.freshness = freshness;
    this.clock = clock;
    this.store = sink.store();
    this.spec = store.resource().spec();
  }

  void resetBackoff() {
    backoff.reset();
  }

  /** The pause after something that is routine, and no error. */
  Duration pause() {
    return backoff.next(Duration.ZERO);
  }

  /** The pause after a 410, which is what a restarted apiserver says first. */
  Duration afterExpiry() {
    if (wasOut) {
      // The apiserver answers again, and the outage's pauses have spread a fleet out already.
      backoff.reset();
      wasOut = false;
    }
    return pause();
  }

  /** The pause after a failure that is not the apiserver's. */
  Duration afterOwnFailure(String reason) {
    report(SyncState.FAILED, reason);
    return backoff.next(Duration.ZERO);
  }

  Duration after(UpstreamException failure, long attemptedAt) {
    forgetIfConfirmed();
    int code = failure.code();
    notFound.count(code == 404, attemptedAt);
    refused.count(code == 403 || code == 404, attemptedAt);
    boolean wasBehind = behind.length > 0;
    behind.count(code == UpstreamException.BEHIND, attemptedAt);
    wasOut |= failure.isOutage();
    unanswered.count(failure.isOutage(), attemptedAt);
    if (notFound.length >= IN_A_ROW) {
      report(SyncState.ABSENT, source.explainAbsence(spec.resource()));
    } else {
      report(failure.isTransient() ? SyncState.SYNCING : SyncState.FAILED, failure.getMessage());
    }
    if (refused.length >= IN_A_ROW && refused.hasLasted(spec.heartbeat())) {
      store.sync().contact(Contact.REFUSED);
      // Content from disk goes if this process has never been allowed to read it. That of an
      // optional namespace goes, or else it would make every cluster-wide list stale.
      if ((freshness.confirmations() == 0 || spec.optionalNamespaces()) && store.view() != null) {
        store.drop(SyncState.FAILED, failure.getMessage());
      }
    } else if (unanswered.length >= IN_A_ROW || unanswered.hasLasted(OUT_OF_REACH_AFTER)) {
      store.sync().contact(Contact.OUT_OF_REACH);
    }
    if (notFound.length > 0 && notFound.length < IN_A_ROW) {
      // After a long outage, do not take minutes over telling whether a 404 is meant.
      backoff.reset();
      return Duration.ofSeconds(1);
    }
    if (behind.length == 1 || (wasBehind && code == UpstreamException.RESTORED)) {
      // The outage that came before is over, or the wait for an apiserver that might only lag.
      backoff.reset();
    }
    return backoff.next(failure.retryAfter());
  }

  /** Logs that a whole heartbeat has passed with no failure, and with no confirmation either. */
  void unconfirmed() {
    warn("the watch has not caught up with the apiserver");
  }

  /** Ends every run of failures, if the store has been confirmed since the last call. */
  void forgetIfConfirmed() {
    if (confirmations != freshness.confirmations()) {
      confirmations = freshness.confirmations();
      notFound.length = refused.length = unanswered.length = behind.length = 0;
      if (!lastLogged.isEmpty() && freshness.isCaughtUp()) {
        LOG.infof("%s: caught up with the apiserver", store);
        lastLogged = "";
      }
    }
  }

  private void report(SyncState withoutSnapshot, String reason) {
    warn(reason);
    sink.failed(withoutSnapshot, reason);
  }

  private void warn(String reason) {
    forgetIfConfirmed();
    if (!reason.equals(lastLogged)) {
      lastLogged = reason;
      LOG.warnf("%s: %s; retrying", store, reason);
    }
  }
}
