package dev.kubeskim.handler;

import dev.kubeskim.cache.View;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.query.QueryEngine;
import dev.kubeskim.query.Result;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.ResponseWriter;
import dev.kubeskim.response.Workers;
import jakarta.inject.Singleton;
import java.util.List;

/** Answers a list or a get now: on the event loop if that is quick, and else on a worker. */
@Singleton
record ListHandler(
    QueryEngine engine, Workers workers, BufferLimit buffers, ResponseWriter writer) {
  void handle(ReadExchange read, List<View> views) {
    String token = read.options().continueToken();
    QueryEngine.Work work =
        token.isEmpty()
            ? engine.first(read.scope(), read.query(), views, read.options().pretty())
            : engine.next(read.scope(), read.query(), token);
    if (work.fitsEventLoop()) {
      send(read, work.run().get());
      return;
    }
    // While there is no room, no long work is begun but what may end in a 304.
    if (read.ifNoneMatch() == null) {
      buffers.checkRoom();
    }
    ApiExchange exchange = read.exchange();
    exchange.after(
        workers.admit(exchange, () -> work.run().get().reserve(buffers)),
        arrived -> {
          arrived.memory().release();
          send(read, arrived.result());
        });
  }

  private void send(ReadExchange read, Result result) {
    if (read.options().waitSeconds() > 0 && result.etag() == null) {
      throw LongPolls.nothingToWaitOn();
    }
    writer.send(read, result);
  }
}
