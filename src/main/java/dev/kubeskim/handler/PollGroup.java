package dev.kubeskim.handler;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.cache.Change;
import dev.kubeskim.cache.SyncState;
import dev.kubeskim.cache.View;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.AbsentPaths;
import dev.kubeskim.query.Caveats;
import dev.kubeskim.query.Clearance;
import dev.kubeskim.query.Cost;
import dev.kubeskim.query.LogPositions;
import dev.kubeskim.query.QueryEngine;
import dev.kubeskim.query.ReadScope;
import dev.kubeskim.query.Result;
import dev.kubeskim.query.Summary;
import dev.kubeskim.request.Query;
import io.micrometer.core.instrument.Counter;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The held requests that have one query. It runs that on a worker, and only after a change to an
 * object that it selects, or when time alone may have changed the result.
 */
final class PollGroup {
  /** What the requests of a group have in common. */
  record Key(ReadScope scope, Map<CachedResource, Clearance.Verdicts> limited, Query query) {}

  private final ReadScope scope;
  private final Query query;
  private final Clearance clearance;
  private final ListHandler lists;
  private final AbsentPaths paths;
  private final Counter evaluations;
  private final boolean readsVersions;
  private final Set<HeldRequest> requests = ConcurrentHashMap.newKeySet();
  private final Runnable listener = this::wake;

  /** Above zero while a worker has the group, so that one thread writes the fields below. */
  private final AtomicInteger wakes = new AtomicInteger();

  private @Nullable LogPositions seen;
  private volatile @Nullable Summary latest;
  private volatile Cost cost;

  /** Whether it waits for all its caches to have the same namespaces. */
  private volatile boolean isPutOff;

  /** Stops the latest run, once nobody is waiting for it. */
  private volatile Runnable cancel = () -> {};

  PollGroup(
      Key key,
      Clearance clearance,
      Cost cost,
      ListHandler lists,
      AbsentPaths paths,
      Counter evaluations) {
    this.scope = key.scope();
    this.query = key.query();
    this.clearance = clearance;
    this.cost = cost;
    this.lists = lists;
    this.paths = paths;
    this.evaluations = evaluations;
    this.readsVersions = query.readsVersions();
  }

  void add(HeldRequest request) {
    request.joined(this);
    if (requests.isEmpty()) {
      scope.subscribe(listener);
    }
    requests.add(request);
  }

  /** Says whether any are left. If not, the group has ended. */
  boolean remove(HeldRequest request) {
    requests.remove(request);
    if (!requests.isEmpty()) {
      return true;
    }
    scope.unsubscribe(listener);
    cancel.run();
    return false;
  }

  /** Runs it if that may be due although nothing was written. */
  void tick() {
    if (isPutOff || hasExpired()) {
      wake();
    }
  }

  private boolean hasExpired() {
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
    // Requests first, views second: nobody gets an answer older than its own arrival.
    List<HeldRequest> present = new ArrayList<>(requests);
    try {
      if (!scope.renewed().equals(scope)) {
        // An optional namespace has come or gone, which even a 304 must tell.
        present.forEach(request -> request.end(request.read::startOver));
      } else if (!present.isEmpty()) {
        lookAt(present, scope.views());
      }
    } catch (RuntimeException e) {
      latest = null;
      StatusException refusal = StatusException.of(e);
      present.forEach(request -> request.refuse(refusal));
    }
    if (wakes.addAndGet(-handled) > 0) {
      schedule();
    }
  }

  private void lookAt(List<HeldRequest> present, List<View> views) {
    boolean unchanged =
        seen != null
            && !hasExpired()
            && present.stream().allMatch(this::isCurrent)
            && seen.isUntouched(views, this::matters, Long.MAX_VALUE);
    if (!unchanged && !clearance.covers(views)) {
      present.forEach(HeldRequest::carryOver);
      return;
    }
    boolean isAnyDue = present.stream().anyMatch(request -> request.due);
    if (!unchanged || isAnyDue) {
      boolean isMidway = query.manyKinds() && scope.isChangingNamespaces(views);
      isPutOff =
          isMidway && !isAnyDue && requireNonNull(scope.status()).state() == SyncState.SYNCED;
      if (isPutOff) {
        present.forEach(request -> request.wasLookedAt = true);
        return;
      }
      List<FieldPath> absent =
          paths.find(scope, query, views, Collections.max(List.of(cost, Cost.LOW)));
      if (absent == null) {
        cost = cost.next();
        wake();
        return;
      }
      answer(present, views, unchanged, Caveats.of(absent, isMidway));
    }
    seen = new LogPositions(views);
    present.forEach(request -> request.wasLookedAt = true);
  }

  /**
   * The selectors have no say in what is reviewed, or a refusal would tell what others' objects
   * hold.
   */
  private boolean matters(View view, Change write) {
    return clearance.overlooks(view, write)
        || ((readsVersions || !write.versionOnly())
            && scope.admits(view, write)
            && query.selects(write));
  }

  /** Answers those whose ETag is out of date, and those whose time is up. */
  private void answer(
      List<HeldRequest> present, List<View> views, boolean unchanged, Caveats caveats) {
    try {
      if (!unchanged) {
        evaluate(present, views, caveats);
      }
    } catch (StatusException refusal) {
      latest = null;
      present.forEach(request -> request.answer(caveats, () -> request.read.fail(refusal)));
      return;
    }
    Summary summary = requireNonNull(latest);
    if (summary.etag() == null) {
      throw LongPolls.nothingToWaitOn();
    }
    for (HeldRequest request : present) {
      if (request.due && isCurrent(request)) {
        request.answer(caveats, () -> lists.writer().notModified(request.read, summary));
      }
    }
  }

  /** Runs the query, and sends the result to those who have another. */
  private void evaluate(List<HeldRequest> present, List<View> views, Caveats caveats) {
    evaluations.increment();
    QueryEngine.Work work = lists.engine().first(scope, query, views, false);
    cost = work.cost() == Cost.TRIVIAL ? cost : work.cost();
    Result.Reserved reserved = work.run().get().reserve(lists.buffers());
    Result result = reserved.result();
    latest = result.summary();
    List<Future<Void>> arrivals = new ArrayList<>();
    for (HeldRequest request : present) {
      if (result.summary().etag() != null && !isCurrent(request)) {
        arrivals.add(request.answer(caveats, () -> lists.writer().send(request.read, result)));
      }
    }
    Future.join(arrivals).onComplete(all -> reserved.memory().release());
  }

  private boolean isCurrent(HeldRequest request) {
    Summary summary = latest;
    return summary != null && summary.isNamedBy(request.ifNoneMatch);
  }
}
