package dev.kubeskim.handler;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.AbsentPaths;
import dev.kubeskim.query.Clearance;
import dev.kubeskim.query.Cost;
import dev.kubeskim.query.LogPositions;
import dev.kubeskim.query.QueryEngine;
import dev.kubeskim.query.ReadScope;
import dev.kubeskim.query.Result;
import dev.kubeskim.query.Summary;
import dev.kubeskim.request.Query;
import dev.kubeskim.response.ReadExchange;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Holds requests that have {@code waitSeconds}. Those with one query form a group, which runs it
 * once for all of them, and only after a change to an object that it selects, or when time alone
 * may have changed the result. No thread waits.
 */
@Singleton
final class LongPolls {
  private record GroupKey(
      ReadScope scope, Map<CachedResource, Clearance.Verdicts> limited, Query query) {}

  private final ConcurrentMap<GroupKey, Group> groups = new ConcurrentHashMap<>();
  private final OpenRequests openRequests;
  private final ListHandler lists;
  private final AbsentPaths paths;
  private final Counter evaluations;

  LongPolls(
      OpenRequests openRequests, ListHandler lists, AbsentPaths paths, MeterRegistry registry) {
    this.paths = paths;
    this.openRequests = openRequests;
    this.lists = lists;
    this.evaluations =
        Counter.builder("skim.held.evaluations")
            .description("Evaluations made for held requests")
            .register(registry);
  }

  static StatusException nothingToWaitOn() {
    return StatusException.badParameter("waitSeconds", "a page of a longer answer has no ETag");
  }

  /** Answers as soon as the ETag is not the request's, which may be at once. */
  void hold(ReadExchange read, String ifNoneMatch) {
    Cost cost = lists.engine().cost(read.scope(), read.query(), read.scope().views());
    Waiter waiter = new Waiter(read, ifNoneMatch);
    read.held();
    waiter.lease.after(
        Collections.max(List.of(read.timeToWait(), Duration.ofMillis(1))), waiter::finish);
    groups.compute(waiter.key, (key, group) -> join(waiter, group, cost)).wake();
  }

  private Group join(Waiter waiter, @Nullable Group existing, Cost cost) {
    Group group =
        existing != null ? existing : new Group(waiter.key, waiter.read.clearance(), cost);
    group.waiters.add(waiter);
    waiter.group = group;
    waiter.key.scope().subscribe(group.listener);
    return group;
  }

  private void leave(Waiter waiter) {
    groups.computeIfPresent(
        waiter.key,
        (key, group) -> {
          group.waiters.remove(waiter);
          if (!group.waiters.isEmpty()) {
            return group;
          }
          key.scope().unsubscribe(group.listener);
          group.cancel.run();
          return null;
        });
  }

  private final class Waiter implements OpenRequests.Client {
    final ReadExchange read;
    final String ifNoneMatch;
    final GroupKey key;
    final OpenRequests.Lease lease;
    @Nullable Group group;
    volatile boolean due;

    Waiter(ReadExchange read, String ifNoneMatch) {
      this.read = read;
      this.ifNoneMatch = ifNoneMatch;
      this.key = new GroupKey(read.scope(), read.clearance().limited(), read.query());
      this.lease = openRequests.open(read, this);
    }

    /** Ends the wait, from any thread. Of several outcomes the first counts. */
    Future<Void> end(Runnable outcome) {
      leave(this);
      Promise<Void> arrived = Promise.promise();
      read.exchange()
          .execute(
              () -> {
                arrived.complete();
                lease.closeAnd(outcome);
              });
      return arrived.future();
    }

    /** Has its resources found and its rights reviewed anew, and is then held again. */
    void carryOver() {
      end(due ? read::startOver : read::carryOver);
    }

    /** Ends the wait with an answer, which warns of these paths. */
    Future<Void> answer(List<FieldPath> absent, Runnable send) {
      return end(
          () -> {
            read.setAbsentPaths(absent);
            send.run();
          });
    }

    @Override
    public void tick() {
      if (read.clearance().isDue().getAsBoolean() || read.hasOtherResources()) {
        carryOver();
      } else if (group != null && group.hasExpired()) {
        group.wake();
      }
    }

    @Override
    public void refuse(Throwable reason) {
      end(() -> read.fail(reason));
    }

    /** The group sends the 304, so that it is never sent over a change not yet looked at. */
    @Override
    public void finish() {
      due = true;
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
    private final Clearance clearance;
    private final BiPredicate<View, Change> matters;

    /** Above zero while a worker has the group, which keeps the fields below to one thread. */
    private final AtomicInteger wakes = new AtomicInteger();

    private @Nullable LogPositions seen;
    private volatile @Nullable Summary latest;

    private volatile Cost cost;

    /** Stops the latest run, once nobody is waiting for it. */
    volatile Runnable cancel = () -> {};

    Group(GroupKey key, Clearance clearance, Cost cost) {
      this.key = key;
      this.clearance = clearance;
      this.cost = cost;
      boolean readsVersions = key.query().readsVersions();
      // The selectors have no say in what is reviewed, or a refusal would tell what others' objects
      // hold.
      this.matters =
          (view, write) ->
              clearance.overlooks(view, write)
                  || ((readsVersions || !write.versionOnly())
                      && key.scope().admits(view, write)
                      && key.query().selects(write));
    }

    /** Whether time alone may have changed the result. */
    boolean hasExpired() {
      Summary summary = latest;
      return summary != null && !summary.lifetime().includes(lists.engine().now());
    }

    void wake() {
      if (wakes.getAndIncrement() == 0) {
        schedule();
      }
    }

    private synchronized void schedule() {
      cancel = lists.workers().execute(cost, this::run);
    }

    private void run() {
      int handled = wakes.get();
      // Waiters first, views second: nobody gets an answer older than its own arrival.
      List<Waiter> present = new ArrayList<>(waiters);
      try {
        if (!key.scope().renewed().equals(key.scope())) {
          // An optional namespace has come or gone, which even a 304 must tell.
          present.forEach(waiter -> waiter.end(waiter.read::startOver));
        } else if (!present.isEmpty()) {
          answer(present, key.scope().views());
        }
      } catch (RuntimeException e) {
        latest = null;
        StatusException refusal = StatusException.of(e);
        present.forEach(waiter -> waiter.refuse(refusal));
      }
      if (wakes.addAndGet(-handled) > 0) {
        schedule();
      }
    }

    /** Answers those whose ETag is out of date, and those whose time is up. */
    private void answer(List<Waiter> present, List<View> views) {
      boolean unchanged =
          seen != null
              && !hasExpired()
              && present.stream().allMatch(this::isCurrent)
              && seen.isUntouched(views, matters, Long.MAX_VALUE);
      if (!unchanged && !clearance.covers(views)) {
        present.forEach(Waiter::carryOver);
        return;
      }
      if (unchanged && present.stream().noneMatch(waiter -> waiter.due)) {
        seen = new LogPositions(views);
        return;
      }
      List<FieldPath> absent =
          paths.find(key.scope(), key.query(), views, Collections.max(List.of(cost, Cost.LOW)));
      if (absent == null) {
        cost = cost.next();
        wake();
        return;
      }
      if (!unchanged) {
        evaluate(present, views, absent);
      }
      seen = new LogPositions(views);
      Summary summary = requireNonNull(latest);
      if (summary.etag() == null) {
        throw nothingToWaitOn();
      }
      for (Waiter waiter : present) {
        if (waiter.due && isCurrent(waiter)) {
          waiter.answer(absent, () -> lists.writer().notModified(waiter.read, summary));
        }
      }
    }

    /** Runs the query, and sends the result to those who have another. */
    private void evaluate(List<Waiter> present, List<View> views, List<FieldPath> absent) {
      evaluations.increment();
      QueryEngine.Work work = lists.engine().first(key.scope(), key.query(), views, false);
      cost = work.cost() == Cost.TRIVIAL ? cost : work.cost();
      Result.Reserved reserved = work.run().get().reserve(lists.buffers());
      Result result = reserved.result();
      latest = result.summary();
      List<Future<Void>> arrivals = new ArrayList<>();
      for (Waiter waiter : present) {
        if (result.summary().etag() != null && !isCurrent(waiter)) {
          arrivals.add(waiter.answer(absent, () -> lists.writer().send(waiter.read, result)));
        }
      }
      Future.join(arrivals).onComplete(all -> reserved.memory().release());
    }

    private boolean isCurrent(Waiter waiter) {
      Summary summary = latest;
      return summary != null && summary.isNamedBy(waiter.ifNoneMatch);
    }
  }
}
