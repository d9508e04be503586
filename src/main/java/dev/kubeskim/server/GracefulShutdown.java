package dev.kubeskim.server;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.config.Settings;
import dev.kubeskim.handler.OpenRequests;
import dev.kubeskim.transport.Exchange;
import dev.kubeskim.transport.Parting;
import dev.kubeskim.transport.SocketWriter;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.concurrent.ExecutionException;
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

  private static final long POLL_MILLIS = 10;

  private final Settings settings;
  private final SocketWriter socket;
  private final AtomicInteger inFlight = new AtomicInteger();
  private volatile boolean stopping;

  GracefulShutdown(Settings settings, SocketWriter socket) {
    this.settings = settings;
    this.socket = socket;
  }

  void track(RoutingContext routing, Exchange exchange) {
    inFlight.incrementAndGet();
    exchange.serve(routing, inFlight::decrementAndGet);
    if (stopping) {
      Parting.afterResponse(exchange);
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

  /** A response ends when its last write is made, which is before its client has taken that. */
  private void awaitIdle() throws InterruptedException {
    long began = System.nanoTime();
    long timeout = settings.shutdownTimeout().toNanos();
    while (timeout > 0 && (inFlight.get() > 0 || socket.hasUnsent())) {
      if (System.nanoTime() - began > timeout) {
        LOG.error(
            "Timed out waiting for graceful shutdown: quarkus.shutdown.timeout is over, and the requests in flight are broken off");
        return;
      }
      Thread.sleep(POLL_MILLIS);
    }
  }
}
