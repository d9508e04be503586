package dev.kubeskim.handler;

import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.AbsentPaths;
import dev.kubeskim.query.Cost;
import dev.kubeskim.response.ReadExchange;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/**
 * Holds requests that have {@code waitSeconds}. Those with one query form a {@link PollGroup},
 * which runs it once for all of them. No thread waits.
 */
@Singleton
final class LongPolls {
  private final ConcurrentMap<PollGroup.Key, PollGroup> groups = new ConcurrentHashMap<>();
  private final OpenRequests openRequests;
  private final ListHandler lists;
  private final AbsentPaths paths;
  private final Counter evaluations;

  LongPolls(
      OpenRequests openRequests, ListHandler lists, AbsentPaths paths, MeterRegistry registry) {
    this.openRequests = openRequests;
    this.lists = lists;
    this.paths = paths;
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
    PollGroup.Key key = new PollGroup.Key(read.scope(), read.clearance().limited(), read.query());
    HeldRequest request =
        new HeldRequest(read, ifNoneMatch, openRequests, ended -> leave(key, ended));
    groups
        .compute(
            key,
            (same, existing) -> {
              PollGroup group =
                  existing != null
                      ? existing
                      : new PollGroup(key, read.clearance(), cost, lists, paths, evaluations);
              group.add(request);
              return group;
            })
        .wake();
  }

  private void leave(PollGroup.Key key, HeldRequest request) {
    groups.computeIfPresent(key, (same, group) -> group.remove(request) ? group : null);
  }
}
