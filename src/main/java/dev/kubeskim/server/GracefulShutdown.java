package dev.kubeskim.server;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.kubeskim.config.Settings;
import dev.kubeskim.handler.OpenRequests;
import dev.kubeskim.transport.Exchange;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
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
  private static final String JAVA = "Java-http-client/";

  /** Before 17.0.17, 21.0.8 and 25, a GOAWAY fails the requests of Java's client (JDK-8335181). */
  private static final Pattern TAKES_GOAWAY =
      Pattern.compile("(17\\.0\\.(1[7-9]|[2-9]\\d)|21\\.0\\.([89]|\\d\\d)|(2[5-9]|[3-9]\\d)\\.).*");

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
      closeAfterResponse(exchange);
    }
  }

  /** Has a client with a lasting connection make a new one, which will reach another replica. */
  private void closeAfterResponse(Exchange exchange) {
    HttpConnection connection = exchange.request().connection();
    if (exchange.request().version() == HttpVersion.HTTP_1_1) {
      if (!exchange.response().headWritten()) {
        exchange.setHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
      }
      exchange.alsoOnEnd(connection::close);
    } else if (exchange.isHttp2()) {
      String agent = String.valueOf(exchange.header(HttpHeaders.USER_AGENT));
      if (!agent.startsWith(JAVA)) {
        // Vert.x's usual limit of 30 s would break off the other watches of the connection.
        exchange.alsoOnEnd(() -> connection.shutdown(Integer.MAX_VALUE, TimeUnit.SECONDS));
      } else if (TAKES_GOAWAY.matcher(agent.substring(JAVA.length())).matches()) {
        // Java's client may lose a response if the connection then closes too.
        exchange.alsoOnEnd(() -> connection.goAway(0));
      }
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
    int count = open.beginDrain(this::closeAfterResponse);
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
      LOG.error("Timed out waiting for graceful shutdown");
    }
  }
}
