package dev.kubeskim.transport;

import jakarta.inject.Singleton;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The clock that clients are timed by. A timer for each write would be a twentieth of the cost of a
 * get. And this clock stands still while the event loop does, which is not the clients' fault.
 */
@Singleton
public final class Ticks {
  public static final int MILLIS = 200;
  public static final int A_SECOND = 1000 / MILLIS;

  /** How long a client may hold things up while memory is short. */
  static final int GRACE = A_SECOND;

  /** How long a client may take over a request, or over one write of a response. */
  static final int DEADLINE = 30 * A_SECOND;

  private final AtomicLong now = new AtomicLong();

  public long now() {
    return now.get();
  }

  public void advance() {
    now.incrementAndGet();
  }

  boolean havePassed(int ticks, long since) {
    return now.get() - since > ticks;
  }
}
