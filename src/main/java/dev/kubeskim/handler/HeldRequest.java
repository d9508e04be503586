package dev.kubeskim.handler;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.query.Caveats;
import dev.kubeskim.response.ReadExchange;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request that waits for its answer to change. Its {@link PollGroup} tells it when. */
final class HeldRequest implements OpenRequests.Client {
  final ReadExchange read;
  final String ifNoneMatch;

  /** Whether its time is up. */
  volatile boolean due;

  /** Whether a run of its group has seen it and ended. */
  volatile boolean wasLookedAt;

  private final OpenRequests.Lease lease;
  private final Consumer<HeldRequest> leave;
  private final AtomicBoolean ended = new AtomicBoolean();
  private @Nullable PollGroup group;

  HeldRequest(
      ReadExchange read, String ifNoneMatch, OpenRequests open, Consumer<HeldRequest> leave) {
    this.read = read;
    this.ifNoneMatch = ifNoneMatch;
    this.leave = leave;
    this.lease = open.open(read, this);
    read.held();
    lease.after(Collections.max(List.of(read.timeToWait(), Duration.ofMillis(1))), this::finish);
  }

  void joined(PollGroup own) {
    group = own;
  }

  /** Ends the wait, from any thread. Of several outcomes the first counts. */
  Future<Void> end(Runnable outcome) {
    // Before it leaves, which interrupts the worker, whose failure would be an outcome too.
    if (ended.getAndSet(true)) {
      return Future.succeededFuture();
    }
    leave.accept(this);
    Promise<Void> arrived = Promise.promise();
    read.exchange()
        .execute(
            () -> {
              arrived.complete();
              lease.closeAnd(outcome);
            });
    return arrived.future();
  }

  /** Ends the wait with an answer, unless that is from other resources than it should be by now. */
  Future<Void> answer(Caveats caveats, Runnable send) {
    return end(
        () -> {
          read.setCaveats(caveats);
          (read.hasOtherResources() ? again() : send).run();
        });
  }

  /** Has its resources found and its rights reviewed anew, and is then held again. */
  void carryOver() {
    end(again());
  }

  private Runnable again() {
    return due ? read::startOver : read::carryOver;
  }

  /** A recheck waits for the first run, or reviews that fall due often could cancel every one. */
  @Override
  public void tick() {
    if ((wasLookedAt && read.clearance().isDue().getAsBoolean()) || read.hasOtherResources()) {
      carryOver();
    } else {
      requireNonNull(group).tick();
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
    requireNonNull(group).wake();
  }

  @Override
  public void disconnected() {
    end(() -> {});
  }
}
