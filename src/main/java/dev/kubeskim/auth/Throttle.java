package dev.kubeskim.auth;

import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A token bucket for reviews that may fail. Only a failure spends a permit, but each review under
 * way holds one, since it may yet fail.
 *
 * <p>So 250 good tokens at once are reviewed 100 at a time, and the others wait their turn. Of 250
 * bad ones the first 100 are reviewed, and the others are refused once half of those have failed.
 */
final class Throttle {
  static final int BURST = 100;
  static final int PER_SECOND = 10;
  static final int MAX_WAITING = 1024;
  static final Duration MAX_WAIT = Duration.ofSeconds(30);

  /** With fewer permits left, so many reviews have failed that waiting a turn is of no use. */
  private static final double FEWEST_PERMITS_TO_WAIT = BURST / 2.0;

  /** How an admitted review ended. */
  enum Result {
    PASSED,
    REFUSED,
    /** It spends a permit too: it may have been of a bad token, and has cost the apiserver time. */
    UNANSWERED
  }

  /** Whether a review may be made. */
  enum Admission {
    /** It may, and {@link #release} must follow. */
    ADMITTED,
    TOO_MANY_REFUSED,
    TOO_MANY_UNANSWERED,
    TOO_MANY_WAITING
  }

  private record Waiter(CompletableFuture<Admission> admission, long since, int bytes) {}

  private final Ticker ticker;
  private final WaitingRoom room;
  private final Queue<Waiter> waiters = new ArrayDeque<>();
  private double permits = BURST;
  private int held;
  private long filledAt;
  private boolean timerSet;

  /** What those who find no permit are told, after the latest failure. */
  private Admission whenSpent = Admission.TOO_MANY_REFUSED;

  Throttle(Ticker ticker, WaitingRoom room) {
    this.ticker = ticker;
    this.room = room;
    this.filledAt = ticker.read();
  }

  /** {@code bytes} is the memory that the review keeps if it has to wait. */
  synchronized CompletableFuture<Admission> acquire(int bytes) {
    Waiter waiter = new Waiter(new CompletableFuture<>(), ticker.read(), bytes);
    Admission admission = waiters.isEmpty() ? decide(waiter) : null;
    if (admission != null) {
      waiter.admission().complete(admission);
    } else if (waiters.size() < MAX_WAITING && room.tryEnter(bytes)) {
      waiters.add(waiter);
      setTimer();
    } else {
      waiter.admission().complete(Admission.TOO_MANY_WAITING);
    }
    return waiter.admission();
  }

  void release(Result result) {
    synchronized (this) {
      refill();
      held--;
      if (result != Result.PASSED) {
        permits--;
        whenSpent =
            result == Result.REFUSED ? Admission.TOO_MANY_REFUSED : Admission.TOO_MANY_UNANSWERED;
      }
    }
    answerWaiters();
  }

  private void answerWaiters() {
    List<Runnable> answers = new ArrayList<>();
    synchronized (this) {
      while (!waiters.isEmpty()) {
        Admission admission = decide(waiters.element());
        if (admission == null) {
          break;
        }
        Waiter waiter = waiters.remove();
        room.leave(waiter.bytes());
        answers.add(() -> waiter.admission().complete(admission));
      }
      setTimer();
    }
    // Outside the lock, since each starts a review.
    answers.forEach(Runnable::run);
  }

  /** One timer is enough, since the first waiter's time is up before any other's. */
  private void setTimer() {
    if (!timerSet && !waiters.isEmpty()) {
      timerSet = true;
      room.schedule(MAX_WAIT.minusNanos(ticker.read() - waiters.element().since()), this::onTimer);
    }
  }

  private void onTimer() {
    synchronized (this) {
      timerSet = false;
    }
    answerWaiters();
  }

  /** Null if the waiter must wait for a release or the timer. */
  private @Nullable Admission decide(Waiter waiter) {
    refill();
    if (permits - held >= 1) {
      held++;
      return Admission.ADMITTED;
    }
    if (permits < FEWEST_PERMITS_TO_WAIT) {
      return whenSpent;
    }
    return filledAt - waiter.since() < MAX_WAIT.toNanos() ? null : Admission.TOO_MANY_WAITING;
  }

  private void refill() {
    long now = ticker.read();
    permits = Math.min(BURST, permits + (now - filledAt) / 1e9 * PER_SECOND);
    filledAt = now;
  }
}
