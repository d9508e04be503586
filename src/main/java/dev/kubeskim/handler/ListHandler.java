package dev.kubeskim.handler;

import dev.kubeskim.cache.View;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.ContinueToken;
import dev.kubeskim.query.Cost;
import dev.kubeskim.query.QueryEngine;
import dev.kubeskim.query.Result;
import dev.kubeskim.request.Query;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.ResponseWriter;
import dev.kubeskim.response.Workers;
import dev.kubeskim.transport.Parting;
import jakarta.inject.Singleton;
import java.util.List;

/** Answers a list or a get: on the event loop if that is quick, and else on a worker. */
@Singleton
record ListHandler(
    QueryEngine engine,
    Workers workers,
    BufferLimit buffers,
    ResponseWriter writer,
    OpenRequests open) {
  void handle(ReadExchange read, List<View> views) {
    answer(read, engine.first(read.scope(), read.query(), views, read.options().pretty()));
  }

  /** Answers with a later page, or waits for the cache to catch up and then has it begin again. */
  void continueList(ReadExchange read, List<View> views, Runnable again) {
    Query query = read.query();
    if (views.isEmpty()) {
      throw StatusException.expired(
          "the caller may no longer list any of it: list again without the token");
    }
    try {
      ContinueToken token =
          ContinueToken.parse(
              read.options().continueToken(), read.scope().only(), query, engine.peers());
      if (engine.isBehind(read.scope(), query, views, token)) {
        VersionWait.start(
            read,
            open,
            token.reached(),
            now -> !engine.isBehind(read.scope(), query, now, token),
            again);
      } else {
        answer(read, engine.next(read.scope(), query, views, token));
      }
    } catch (StatusException refusal) {
      partIfForAnotherReplica(read, refusal);
      throw refusal;
    }
  }

  /** Behind a Service, only a new connection reaches another. */
  private static void partIfForAnotherReplica(ReadExchange read, Throwable failure) {
    if (!read.options().continueToken().isEmpty()
        && failure instanceof StatusException refusal
        && refusal.code() == 503) {
      Parting.afterResponse(read.exchange());
    }
  }

  private void answer(ReadExchange read, QueryEngine.Work work) {
    if (work.cost() == Cost.TRIVIAL) {
      send(read, work.run().get());
      return;
    }
    // While there is no room, no long work is begun but what may end in a 304.
    if (read.ifNoneMatch() == null) {
      buffers.checkRoom();
    }
    workers.checkRoom(work.cost());
    read.keepViews();
    ApiExchange exchange = read.exchange();
    Reservation oldObjects =
        writer.slowReaders().add(work.views(), () -> exchange.execute(() -> overtaken(exchange)));
    exchange.after(
        workers
            .run(exchange, work.cost(), () -> work.run().get().reserve(buffers))
            .andThen(done -> oldObjects.release())
            .onFailure(failure -> partIfForAnotherReplica(read, failure)),
        arrived -> {
          arrived.memory().release();
          if (!exchange.hasEnded()) {
            send(read, arrived.result());
          }
        });
  }

  /** Ending the response cancels its work. */
  private static void overtaken(ApiExchange exchange) {
    exchange.fail(
        StatusException.overLimit(
            "writes replaced more objects than can be kept while this read waited for its turn"));
  }

  private void send(ReadExchange read, Result result) {
    if (read.options().waitSeconds() > 0 && result.summary().etag() == null) {
      throw LongPolls.nothingToWaitOn();
    }
    writer.send(read, result);
  }
}
