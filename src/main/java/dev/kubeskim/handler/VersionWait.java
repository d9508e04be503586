package dev.kubeskim.handler;

import dev.kubeskim.cache.View;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.response.ReadExchange;
import java.time.Duration;

/** Holds a read until the cache reaches its {@code resourceVersion}, as the apiserver would. */
final class VersionWait implements OpenRequests.Client {
  private static final Duration LIMIT = Duration.ofSeconds(3);

  private final ReadExchange read;
  private final Runnable proceed;
  private final Runnable listener;
  private final OpenRequests.Lease lease;

  private VersionWait(ReadExchange read, OpenRequests requests, Runnable proceed) {
    this.read = read;
    this.proceed = proceed;
    this.listener = () -> read.exchange().execute(() -> check(false));
    this.lease = requests.open(read, this);
  }

  static void start(ReadExchange read, OpenRequests requests, Runnable proceed) {
    VersionWait wait = new VersionWait(read, requests, proceed);
    wait.lease.after(LIMIT, wait::finish);
    read.scope().subscribe(wait.listener);
    wait.check(false);
  }

  private void check(boolean last) {
    try {
      long reached = View.lowestVersion(read.scope().views());
      if (reached >= read.options().version()) {
        end(proceed);
      } else if (last) {
        refuse(StatusException.versionTooLarge(read.options().version(), reached));
      }
    } catch (StatusException e) {
      refuse(e);
    }
  }

  private void end(Runnable outcome) {
    read.scope().unsubscribe(listener);
    lease.closeAnd(outcome);
  }

  @Override
  public void refuse(Throwable reason) {
    end(() -> read.fail(reason));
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
