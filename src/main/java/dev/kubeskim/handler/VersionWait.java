package dev.kubeskim.handler;

import dev.kubeskim.cache.View;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.response.ReadExchange;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** Holds a read until the cache reaches the version that it asks for, as the apiserver would. */
final class VersionWait implements OpenRequests.Client {
  private static final Duration LIMIT = Duration.ofSeconds(3);

  private final ReadExchange read;
  private final long version;
  private final Predicate<List<View>> willDo;
  private final Runnable proceed;
  private final Runnable listener;
  private final OpenRequests.Lease lease;

  private VersionWait(
      ReadExchange read,
      OpenRequests requests,
      long version,
      Predicate<List<View>> willDo,
      Runnable proceed) {
    this.read = read;
    this.version = version;
    this.willDo = willDo;
    this.proceed = proceed;
    this.listener = () -> read.exchange().execute(() -> check(false));
    this.lease = requests.open(read, this);
  }

  /** Waits for the read's {@code resourceVersion}. */
  static void start(ReadExchange read, OpenRequests requests, Runnable proceed) {
    long version = read.options().version();
    start(read, requests, version, views -> View.lowestVersion(views) >= version, proceed);
  }

  /** Waits for views that will do, as any at the version must. */
  static void start(
      ReadExchange read,
      OpenRequests requests,
      long version,
      Predicate<List<View>> willDo,
      Runnable proceed) {
    VersionWait wait = new VersionWait(read, requests, version, willDo, proceed);
    wait.lease.after(LIMIT, wait::finish);
    read.scope().subscribe(wait.listener);
    wait.check(false);
  }

  private void check(boolean last) {
    try {
      List<View> views = read.scope().views();
      if (willDo.test(views)) {
        end(proceed);
      } else if (last) {
        refuse(StatusException.versionTooLarge(version, View.lowestVersion(views)));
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
