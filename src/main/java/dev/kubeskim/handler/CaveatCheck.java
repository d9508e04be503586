package dev.kubeskim.handler;

import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.query.AbsentPaths;
import dev.kubeskim.query.Caveats;
import dev.kubeskim.query.Cost;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.response.Workers;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** Finds a read's {@link Caveats}: on the event loop if that is quick, and else on a worker. */
@Singleton
record CaveatCheck(AbsentPaths paths, Workers workers) {
  /**
   * Says whether the read now has them. What a worker has found will do if it cannot be renewed.
   */
  boolean tryAtOnce(ReadExchange read, List<View> views) {
    List<FieldPath> absent = paths.find(read.scope(), read.query(), views, Cost.TRIVIAL);
    Caveats earlier = read.caveats();
    if (absent == null && earlier != null) {
      absent = earlier.absentPaths();
    }
    if (absent != null) {
      read.setCaveats(
          Caveats.of(absent, read.query().manyKinds() && read.scope().isChangingNamespaces(views)));
    }
    return absent != null;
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
              absent.ifPresent(found -> read.setCaveats(Caveats.of(found, false)));
              if (!exchange.hasEnded()) {
                exchange.attempt(absent.isPresent() ? then : () -> start(read, cost.next(), then));
              }
            },
            read::fail);
  }
}
