package dev.kubeskim.api;

import io.vertx.core.Future;
import java.util.function.Consumer;

/** A permitted request for objects, with what it asks and where that is found. */
record Read(Exchange exchange, Source source, Query query, CacheHeaders headers) {
  Question question() {
    return query.question();
  }

  void describeCache() {
    headers.set(exchange, question(), source.status());
  }

  /** Refuses, and says how the cache stands: a 404 from a stale cache may be out of date too. */
  void fail(Throwable failure) {
    StatusException refusal = StatusException.of(failure);
    boolean lostItsRight = refusal.code() == 401 || refusal.code() == 403;
    if (!lostItsRight && !exchange.response().headWritten()) {
      describeCache();
    }
    exchange.fail(refusal);
  }

  /** Runs a step of the read, and refuses if it throws. */
  void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  /** Runs a step once the future succeeds, and refuses if either fails. */
  <T> void after(Future<T> future, Consumer<T> step) {
    future.onComplete(value -> attempt(() -> step.accept(value)), this::fail);
  }

  void checkFreshness() {
    StatusException tooStale = source.tooStaleFor(query);
    if (tooStale != null) {
      throw tooStale;
    }
  }
}
