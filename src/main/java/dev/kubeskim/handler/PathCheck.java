package dev.kubeskim.handler;

import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.query.AbsentPaths;
import dev.kubeskim.query.Cost;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.Workers;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/**
 * Looks for a read's {@link AbsentPaths}: on the event loop if that is quick, and else on a worker.
 */
@Singleton
record PathCheck(AbsentPaths paths, Workers workers) {
  /** Says whether the read now knows them. */
  boolean tryAtOnce(ReadExchange read, List<View> views) {
    List<FieldPath> absent =
        read.knowsAbsentPaths()
            ? null
            : paths.find(read.scope(), read.query(), views, Cost.TRIVIAL);
    if (absent != null) {
      read.setAbsentPaths(absent);
    }
    return read.knowsAbsentPaths();
  }

  /**
   * Tries in one lane after another, since what a dear search wastes in the cheaper ones is little.
   * Each worker takes its own views, so that none is kept while it waits for its turn.
   */
  void start(ReadExchange read, Cost cost, Runnable then) {
    ApiExchange exchange = read.exchange();
    workers.checkRoom(cost);
    workers
        .run(
            exchange,
            cost,
            () ->
                Optional.ofNullable(
                    paths.find(read.scope(), read.query(), read.scope().views(), cost)))
        .onComplete(
            absent -> {
              absent.ifPresent(read::setAbsentPaths);
              if (!exchange.hasEnded()) {
                exchange.attempt(absent.isPresent() ? then : () -> start(read, cost.next(), then));
              }
            },
            read::fail);
  }
}
