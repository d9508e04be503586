package dev.kubeskim.handler;

import dev.kubeskim.encode.WatchEncoder;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.ResponseWriter;
import io.vertx.core.http.HttpHeaders;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;

/** Admits a watch, sets its headers and starts its {@link WatchStream}. */
@Singleton
final class WatchHandler {
  private final OpenRequests openRequests;
  private final ResponseWriter writer;
  private final Map<ScheduledExecutorService, Rounds> roundsByLoop = new ConcurrentHashMap<>();

  WatchHandler(OpenRequests openRequests, ResponseWriter writer) {
    this.openRequests = openRequests;
    this.writer = writer;
  }

  void handle(ReadExchange read, ResourceType type) {
    ApiExchange exchange = read.exchange();
    WatchEncoder events =
        new WatchEncoder(
            read.query(), read.scope().only().resource().shape(), type, exchange.isChained());
    writer.buffers().checkRoom(BufferLimit.CHUNK_BYTES);
    read.checkUpstream();
    Rounds rounds = roundsByLoop.computeIfAbsent(exchange.eventLoop(), Rounds::new);
    WatchStream stream =
        exchange.isHead() ? null : new WatchStream(read, events, openRequests, writer, rounds);
    exchange.describeCache();
    events.encoder().warnings().forEach(exchange::warn);
    exchange.setHeader(HttpHeaders.CONTENT_TYPE, read.query().format().contentType());
    if (stream == null) {
      exchange.begin(200);
      exchange.response().end();
    } else {
      stream.open();
    }
  }
}
