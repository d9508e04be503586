package dev.kubeskim.server;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.config.Settings;
import dev.kubeskim.handler.OpenRequests;
import dev.kubeskim.transport.Exchange;
import dev.kubeskim.transport.Parting;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jboss.logging.Logger;

/**
 * On SIGTERM: serves on for the delay, drains the watches, and waits for what is in flight.
 * Quarkus's own wait never sees a WebSocket end, so after one of those every stop would run to its
 * time limit.
 *
 * <p>All of this comes before Quarkus's {@code ShutdownEvent}. So the caches follow the apiserver
 * throughout, and the observers of that event find no watch open.
 */
@Singleton
final class GracefulShutdown {
  private static final Logger LOG = Logger.getLogger(GracefulShutdown.class);

  /** The longest wait for the event loops to break off the last watches. */
  private static final long CUT_OFF_SECONDS = 2;

  private final Settings settings;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final Semaphore becameIdle = new Semaphore(0);
  private volatile boolean stopping;

  GracefulShutdown(Settings settings) {
    this.settings = settings;
  }

  void track(RoutingContext routing, Exchange exchange) {
    inFlight.incrementAndGet();
    exchange.serve(routing, this::ended);
    if (stopping) {
      Parting.afterResponse(exchange);
    }
  }

  private void ended() {
    if (inFlight.decrementAndGet() == 0 && stopping) {
      becameIdle.release();
    }
  }

  /** Readiness is down by now, and the ports stay open until this returns. */
  void stop(@Observes ShutdownDelayInitiatedEvent event, OpenRequests open, Ticker clock)
      throws InterruptedException {
    stopping = true;
    Thread.sleep(settings.shutdownDelay().toMillis());
    int count = open.beginDrain(Parting::afterResponse);
    new Drain(clock, LockSupport::parkNanos)
        .spread(settings.skim().drain(), count, open::endOldest);
    awaitIdle();
    try {
      open.cutOffWatches().get(CUT_OFF_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException e) {
      LOG.warn("The last watches could not be broken off: " + e);
    }
  }

  private void awaitIdle() throws InterruptedException {
    becameIdle.drainPermits();
    long millis = settings.shutdownTimeout().toMillis();
    if (millis > 0 && inFlight.get() > 0 && !becameIdle.tryAcquire(millis, TimeUnit.MILLISECONDS)) {
      LOG.errorf(
          "Timed out waiting for graceful shutdown: quarkus.shutdown.timeout is over, and %d requests are broken off",
          inFlight.get());
    }
  }
}
