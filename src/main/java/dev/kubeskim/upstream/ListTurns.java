package dev.kubeskim.upstream;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** One resource's turns at listing. A process runs only a few lists at a time. */
final class ListTurns {
  private static final int FOR_PROCESS = 4;

  /** Fewer, so that a resource whose lists hang cannot keep all the others waiting. */
  private static final int FOR_RESOURCE = 3;

  private static final long WAIT_SECONDS = 60;

  private final Semaphore process;
  private final Semaphore resource = new Semaphore(FOR_RESOURCE, true);

  ListTurns() {
    this(new Semaphore(FOR_PROCESS, true));
  }

  private ListTurns(Semaphore process) {
    this.process = process;
  }

  ListTurns forAnotherResource() {
    return new ListTurns(process);
  }

  /** Waits a while for a turn, and says whether it came. */
  boolean take() {
    if (!take(resource)) {
      return false;
    }
    boolean taken = take(process);
    if (!taken) {
      resource.release();
    }
    return taken;
  }

  private static boolean take(Semaphore turns) {
    try {
      return turns.tryAcquire(WAIT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** How many more of this resource's lists could begin now. */
  int free() {
    return Math.min(process.availablePermits(), resource.availablePermits());
  }

  void giveBack() {
    process.release();
    resource.release();
  }
}
