package dev.kubeskim.handler;

import dev.kubeskim.encode.WatchEncoder;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.meta.ResourceType;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.ResponseWriter;
import io.vertx.core.http.HttpHeaders;
import jakarta.inject.Singleton;

/** Admits a watch, sets its headers and starts its {@link WatchStream}. */
@Singleton
record WatchHandler(OpenRequests openRequests, ResponseWriter writer) {

  void handle(ReadExchange read, ResourceType type) {
    ApiExchange exchange = read.exchange();
    WatchEncoder events =
        new WatchEncoder(
            read.query(), read.scope().only().resource().shape(), type, exchange.isChained());
    writer.buffers().checkRoom(BufferLimit.CHUNK_BYTES);
    read.checkUpstream();
    WatchStream stream =
        exchange.isHead() ? null : new WatchStream(read, events, openRequests, writer);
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
