package dev.kubeskim.server;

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
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;

/**
 * On SIGTERM: serves on for the delay, ends watches, and waits for what is in flight. Quarkus's own
 * wait never sees a WebSocket end, so after one of those every stop would run to its time limit.
 */
@Singleton
final class GracefulShutdown {
  private static final String JAVA = "Java-http-client/";

  /** Before 17.0.17, 21.0.8 and 25, a GOAWAY fails the requests of Java's client (JDK-8335181). */
  private static final Pattern TAKES_GOAWAY =
      Pattern.compile("(17\\.0\\.(1[7-9]|[2-9]\\d)|21\\.0\\.([89]|\\d\\d)|(2[5-9]|[3-9]\\d)\\.).*");

  private final AtomicInteger inFlight = new AtomicInteger();
  private final Semaphore becameIdle = new Semaphore(0);
  private volatile boolean stopping;

  void track(RoutingContext routing, Exchange exchange) {
    inFlight.incrementAndGet();
    exchange.serve(routing, this::ended);
    if (stopping) {
      closeAfterResponse(routing, exchange);
    }
  }

  /** Has a client with a lasting connection make a new one, which will reach another replica. */
  private static void closeAfterResponse(RoutingContext routing, Exchange exchange) {
    HttpConnection connection = exchange.request().connection();
    if (exchange.request().version() == HttpVersion.HTTP_1_1) {
      exchange.setHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
      routing.addEndHandler(ended -> connection.close());
    } else if (exchange.isHttp2()) {
      String agent = String.valueOf(exchange.header(HttpHeaders.USER_AGENT));
      if (!agent.startsWith(JAVA)) {
        routing.addEndHandler(ended -> connection.shutdown());
      } else if (TAKES_GOAWAY.matcher(agent.substring(JAVA.length())).matches()) {
        // Java's client may lose a response if the connection then closes too.
        routing.addEndHandler(ended -> connection.goAway(0));
      }
    }
  }

  private void ended() {
    if (inFlight.decrementAndGet() == 0 && stopping) {
      becameIdle.release();
    }
  }

  /** Readiness is down by now, and the ports stay open until this returns. */
  void stop(@Observes ShutdownDelayInitiatedEvent event, Settings settings, OpenRequests open)
      throws InterruptedException {
    stopping = true;
    Thread.sleep(settings.shutdownDelay().toMillis());
    open.drain();
    becameIdle.drainPermits();
    long millis = settings.shutdownTimeout().toMillis();
    if (millis > 0 && inFlight.get() > 0 && !becameIdle.tryAcquire(millis, TimeUnit.MILLISECONDS)) {
      Logger.getLogger(GracefulShutdown.class).error("Timed out waiting for graceful shutdown");
    }
  }
}
