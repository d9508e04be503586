package dev.kubeskim.handler;

import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.query.AbsentPaths;
import dev.kubeskim.query.Cost;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.Workers;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * Looks for a read's {@link AbsentPaths}: on the event loop if that is quick, and else on a worker.
 */
@Singleton
record PathCheck(AbsentPaths paths, Workers workers) {
  /** Says whether the read now knows them. */
  boolean tryAtOnce(ReadExchange read, List<View> views) {
    List<FieldPath> absent =
        read.knowsAbsentPaths() ? null : paths.findIfQuick(read.scope(), read.query(), views);
    if (absent != null) {
      read.setAbsentPaths(absent);
    }
    return read.knowsAbsentPaths();
  }

  /** The worker takes its own views, so that none is kept while it waits for its turn. */
  void start(ReadExchange read, List<View> views, Runnable then) {
    Cost cost = AbsentPaths.cost(read.query(), views);
    workers.checkRoom(cost);
    workers
        .run(
            read.exchange(),
            cost,
            () -> paths.find(read.scope(), read.query(), read.scope().views()))
        .onComplete(
            absent -> {
              read.setAbsentPaths(absent);
              if (!read.exchange().hasEnded()) {
                read.exchange().attempt(then);
              }
            },
            read::fail);
  }
}
