package dev.kubeskim.api;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * The requests that stay open: watch streams, held requests and reads that wait for a version. It
 * limits their number, checks each one's right and freshness every second, and ends them at the
 * stop.
 */
final class Streams {
  private static final long TICK_MILLIS = 1000;

  /** An open request. It is called on its own event loop, and must close its lease when it ends. */
  interface Client {
    /** A second has passed. */
    default void tick() {}

    /** The request must not go on. */
    void refuse(Throwable reason);

    /** The service is stopping: end in good order. */
    void finish();

    /** The client has gone. */
    void disconnected();
  }

  private final int limit;
  private final Set<Lease> open = ConcurrentHashMap.newKeySet();
  private final AtomicInteger count = new AtomicInteger();
  private volatile boolean draining;

  Streams(Limits limits) {
    this.limit = limits.streams();
  }

  /** Admits a request, or refuses it. */
  Lease open(Read read, LongAdder headCount, Client client) {
    if (draining) {
      throw StatusException.notYet("kube-skim is stopping");
    }
    if (read.exchange().response().closed()) {
      throw StatusException.badRequest("the client has gone");
    }
    if (count.incrementAndGet() > limit) {
      count.decrementAndGet();
      throw StatusException.overLimit(
          "over the limit of %s open watches and held requests (skim.limits.streams)"
              .formatted(limit));
    }
    Lease lease = new Lease(read, headCount, client);
    open.add(lease);
    headCount.increment();
    read.exchange().response().closeHandler(unused -> lease.ifOpen(client::disconnected));
    return lease;
  }

  /** Has every open request end in good order, and admits no more. */
  void drain() {
    draining = true;
    for (Lease lease : open) {
      lease.read.exchange().context().runOnContext(unused -> lease.ifOpen(lease.client::finish));
    }
  }

  /** One open request's place. */
  final class Lease {
    private final Read read;
    private final LongAdder headCount;
    private final Client client;
    private final long ticker;
    private long deadline = -1;
    private boolean checking;
    private boolean closed;

    private Lease(Read read, LongAdder headCount, Client client) {
      this.read = read;
      this.headCount = headCount;
      this.client = client;
      this.ticker = vertx().setPeriodic(TICK_MILLIS, id -> tick());
    }

    /** Runs the action after a time, unless the lease is closed first. */
    void after(Duration time, Runnable action) {
      deadline = vertx().setTimer(time.toMillis(), id -> action.run());
    }

    private void tick() {
      StatusException tooStale = read.source().tooStaleFor(read.query());
      if (tooStale != null) {
        client.refuse(tooStale);
      } else if (draining) {
        client.finish();
      } else {
        client.tick();
      }
      if (!checking && isOpen()) {
        checking = true;
        read.exchange()
            .checkPermission()
            .onComplete(
                unused -> checking = false, refusal -> ifOpen(() -> client.refuse(refusal)));
      }
    }

    boolean isOpen() {
      return !closed;
    }

    private void ifOpen(Runnable action) {
      if (isOpen()) {
        action.run();
      }
    }

    /** Gives the place up, and says whether this call was the one that did. */
    @CanIgnoreReturnValue
    boolean close() {
      if (closed) {
        return false;
      }
      closed = true;
      open.remove(this);
      count.decrementAndGet();
      headCount.decrement();
      vertx().cancelTimer(ticker);
      vertx().cancelTimer(deadline);
      return true;
    }

    private Vertx vertx() {
      return read.exchange().context().owner();
    }
  }
}
