package dev.kubeskim.api;

import java.time.Duration;

/** Holds a read until the cache reaches its {@code resourceVersion}, as the apiserver would. */
final class VersionWait implements Streams.Client {
  private static final Duration LIMIT = Duration.ofSeconds(3);

  private final Read read;
  private final Runnable proceed;
  private final Runnable listener;
  private final Streams.Lease lease;

  private VersionWait(Read read, Streams streams, Runnable proceed) {
    this.read = read;
    this.proceed = proceed;
    this.listener = () -> read.exchange().context().runOnContext(unused -> check(false));
    this.lease = streams.open(read, read.source().resource().counters().heldRequests(), this);
  }

  static void start(Read read, Streams streams, Runnable proceed) {
    VersionWait wait = new VersionWait(read, streams, proceed);
    wait.lease.after(LIMIT, wait::finish);
    read.source().subscribe(wait.listener);
    wait.check(false);
  }

  private void check(boolean last) {
    try {
      long reached = Source.version(read.source().views());
      if (reached >= read.query().version()) {
        end(() -> read.exchange().attempt(proceed));
      } else if (last) {
        refuse(StatusException.versionTooLarge(read.query().version(), reached));
      }
    } catch (StatusException e) {
      refuse(e);
    }
  }

  private void end(Runnable outcome) {
    if (lease.close()) {
      read.source().unsubscribe(listener);
      outcome.run();
    }
  }

  @Override
  public void refuse(Throwable reason) {
    end(() -> read.exchange().fail(reason));
  }

  @Override
  public void finish() {
    check(true);
  }

  @Override
  public void disconnected() {
    end(() -> {});
  }
}
