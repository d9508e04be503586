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

  /** Whether a review may be made. */
  enum Admission {
    /** It may, and {@link #release} must follow. */
    ADMITTED,
    TOO_MANY_FAILED,
    TOO_MANY_WAITING
  }

  private record Waiter(CompletableFuture<Admission> admission, long since) {}

  private final Ticker ticker;
  private final Queue<Waiter> waiters = new ArrayDeque<>();
  private double permits = BURST;
  private int held;
  private long filledAt;

  Throttle(Ticker ticker) {
    this.ticker = ticker;
    this.filledAt = ticker.read();
  }

  synchronized CompletableFuture<Admission> acquire() {
    Waiter waiter = new Waiter(new CompletableFuture<>(), ticker.read());
    Admission admission = waiters.isEmpty() ? decide(waiter) : null;
    if (admission != null) {
      waiter.admission().complete(admission);
    } else if (waiters.size() < MAX_WAITING) {
      waiters.add(waiter);
    } else {
      waiter.admission().complete(Admission.TOO_MANY_WAITING);
    }
    return waiter.admission();
  }

  void release(boolean passed) {
    List<Runnable> answers = new ArrayList<>();
    synchronized (this) {
      refill();
      held--;
      permits -= passed ? 0 : 1;
      while (!waiters.isEmpty()) {
        Admission admission = decide(waiters.element());
        if (admission == null) {
          break;
        }
        Waiter waiter = waiters.remove();
        answers.add(() -> waiter.admission().complete(admission));
      }
    }
    // Outside the lock, since each starts a review.
    answers.forEach(Runnable::run);
  }

  /** Null if the waiter must wait for a release, which is then sure to come. */
  private @Nullable Admission decide(Waiter waiter) {
    refill();
    if (permits - held >= 1) {
      held++;
      return Admission.ADMITTED;
    }
    if (permits < BURST / 2.0) {
      return Admission.TOO_MANY_FAILED;
    }
    return filledAt - waiter.since() < MAX_WAIT.toNanos() ? null : Admission.TOO_MANY_WAITING;
  }

  private void refill() {
    long now = ticker.read();
    permits = Math.min(BURST, permits + (now - filledAt) / 1e9 * PER_SECOND);
    filledAt = now;
  }
}
