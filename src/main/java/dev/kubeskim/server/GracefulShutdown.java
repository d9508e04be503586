package dev.kubeskim.server;

import dev.kubeskim.config.Settings;
import dev.kubeskim.handler.OpenRequests;
import dev.kubeskim.transport.Exchange;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.vertx.core.AsyncResult;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.logging.Logger;

/**
 * On SIGTERM: serves on for the delay, ends watches, and waits for what is in flight. Quarkus's own
 * wait never sees a WebSocket end, so after one of those every stop would run to its time limit.
 */
@Singleton
final class GracefulShutdown {
  private final AtomicInteger inFlight = new AtomicInteger();
  private final Semaphore becameIdle = new Semaphore(0);
  private volatile boolean stopping;

  void track(RoutingContext routing, Exchange exchange) {
    inFlight.incrementAndGet();
    if (exchange.wantsWebSocket()) {
      Promise<Void> ended = Promise.promise();
      routing.addEndHandler(refused -> ended.tryComplete());
      exchange.connection().onClose(ended::tryComplete);
      ended.future().onComplete(this::ended);
    } else {
      routing.addEndHandler(this::ended);
    }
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
    } else if (exchange.isHttp2()
        // Java's own client fails its other requests on a GOAWAY (JDK-8335181).
        && !String.valueOf(exchange.header(HttpHeaders.USER_AGENT))
            .startsWith("Java-http-client/")) {
      routing.addEndHandler(ended -> connection.shutdown());
    }
  }

  private void ended(AsyncResult<Void> unused) {
    if (inFlight.decrementAndGet() == 0 && stopping) {
      becameIdle.release();
    }
  }

  /** The ports stay open until this returns. */
  void stop(@Observes ShutdownDelayInitiatedEvent event, Settings settings, OpenRequests open)
      throws InterruptedException {
    stopping = true;
    Thread.sleep(settings.shutdownDelay().toMillis());
    open.drain();
    becameIdle.drainPermits();
    long millis = settings.shutdownTimeout().toMillis();
    if (inFlight.get() > 0 && !becameIdle.tryAcquire(millis, TimeUnit.MILLISECONDS)) {
      Logger.getLogger(GracefulShutdown.class).error("Timed out waiting for requests in flight");
    }
  }
}
