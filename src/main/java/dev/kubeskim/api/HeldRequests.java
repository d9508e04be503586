package dev.kubeskim.api;

import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.View;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Long polls. Requests with one question form a group, which evaluates it once for all of them, and
 * only after a change that touches an object they select. No thread waits.
 */
final class HeldRequests {
  private record GroupKey(Source source, Question question) {}

  private final ConcurrentMap<GroupKey, Group> groups = new ConcurrentHashMap<>();
  private final Streams streams;
  private final Workers workers;
  private final Evaluator evaluator;
  private final Responder responder;
  private final RequestMetrics metrics;

  HeldRequests(
      Streams streams,
      Workers workers,
      Evaluator evaluator,
      Responder responder,
      RequestMetrics metrics) {
    this.streams = streams;
    this.workers = workers;
    this.evaluator = evaluator;
    this.responder = responder;
    this.metrics = metrics;
  }

  static StatusException nothingToWaitOn() {
    return StatusException.badParameter("waitSeconds", "a page of a longer answer has no ETag");
  }

  /** Answers as soon as the ETag is not the request's, which may be at once. */
  void hold(Read read, String ifNoneMatch) {
    Waiter waiter = new Waiter(read, ifNoneMatch);
    waiter.lease.after(Duration.ofSeconds(read.query().waitSeconds()), waiter::finish);
    groups
        .compute(
            waiter.key,
            (key, existing) -> {
              Group group = existing != null ? existing : new Group(key);
              group.waiters.add(waiter);
              key.source().subscribe(group.listener);
              return group;
            })
        .wake();
  }

  private void leave(Waiter waiter) {
    groups.computeIfPresent(
        waiter.key,
        (key, group) -> {
          group.waiters.remove(waiter);
          if (!group.waiters.isEmpty()) {
            return group;
          }
          key.source().unsubscribe(group.listener);
          return null;
        });
  }

  private final class Waiter implements Streams.Client {
    final Read read;
    final String ifNoneMatch;
    final GroupKey key;
    final Streams.Lease lease;
    volatile boolean due;

    Waiter(Read read, String ifNoneMatch) {
      this.read = read;
      this.ifNoneMatch = ifNoneMatch;
      this.key = new GroupKey(read.source(), read.question());
      this.lease = streams.open(read, read.source().resource().counters().heldRequests(), this);
    }

    /** Ends the wait, from any thread. Of several outcomes the first counts. */
    Future<Void> end(Runnable outcome) {
      leave(this);
      Promise<Void> ended = Promise.promise();
      read.exchange()
          .context()
          .runOnContext(
              unused -> {
                ended.complete();
                if (lease.close()) {
                  read.exchange().attempt(outcome);
                }
              });
      return ended.future();
    }

    @Override
    public void refuse(Throwable reason) {
      end(() -> read.exchange().fail(reason));
    }

    /** The group sends the 304, so that it is never sent over a change not yet looked at. */
    @Override
    public void finish() {
      due = true;
      Group group = groups.get(key);
      if (group != null) {
        group.wake();
      }
    }

    @Override
    public void disconnected() {
      end(() -> {});
    }
  }

  private final class Group {
    final Set<Waiter> waiters = ConcurrentHashMap.newKeySet();
    final Runnable listener = this::wake;
    private final GroupKey key;
    private final boolean readsVersions;

    /** Above zero while a worker has the group, which keeps the fields below to one thread. */
    private final AtomicInteger wakes = new AtomicInteger();

    private @Nullable LogMarks seen;
    private @Nullable String etag;
    private @Nullable Long remaining;

    Group(GroupKey key) {
      this.key = key;
      this.readsVersions = key.question().readsVersions();
    }

    void wake() {
      if (wakes.getAndIncrement() == 0) {
        workers.execute(this::run);
      }
    }

    private void run() {
      int handled = wakes.get();
      // Waiters first, views second: nobody gets an answer older than its own arrival.
      List<Waiter> present = new ArrayList<>(waiters);
      try {
        if (!present.isEmpty()) {
          settle(present, key.source().views());
        }
      } catch (RuntimeException e) {
        etag = null;
        StatusException refusal = StatusException.of(e);
        present.forEach(waiter -> waiter.end(() -> waiter.read.exchange().fail(refusal)));
      }
      if (wakes.addAndGet(-handled) > 0) {
        workers.execute(this::run);
      }
    }

    private void settle(List<Waiter> present, List<View> views) {
      boolean unchanged =
          seen != null
              && present.stream().allMatch(this::isCurrent)
              && seen.isUntouched(views, this::touches, Long.MAX_VALUE);
      if (!unchanged) {
        evaluate(present, views);
      }
      seen = new LogMarks(views);
      String tag = etag;
      Long left = remaining;
      if (tag == null) {
        throw nothingToWaitOn();
      }
      for (Waiter waiter : present) {
        if (waiter.due && isCurrent(waiter)) {
          waiter.end(() -> responder.notModified(waiter.read, tag, left));
        }
      }
    }

    /** Sends the answer to those who have another. */
    private void evaluate(List<Waiter> present, List<View> views) {
      metrics.heldEvaluation();
      Parcel parcel = evaluator.answerHere(key.source(), key.question(), views);
      Answer answer = parcel.answer();
      etag = answer.etag();
      remaining = answer.remaining();
      List<Future<Void>> arrivals = new ArrayList<>();
      for (Waiter waiter : present) {
        if (etag != null && !isCurrent(waiter)) {
          arrivals.add(waiter.end(() -> responder.send(waiter.read, answer)));
        }
      }
      Future.join(arrivals).onComplete(all -> parcel.arrive());
    }

    private boolean isCurrent(Waiter waiter) {
      return Answer.names(waiter.ifNoneMatch, etag);
    }

    private boolean touches(Change change) {
      return (readsVersions || !change.versionOnly()) && key.question().selects(change);
    }
  }
}
