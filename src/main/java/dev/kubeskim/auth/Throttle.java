package dev.kubeskim.auth;

import com.github.benmanes.caffeine.cache.Ticker;

/** A token bucket for reviews that may fail. One that passes gives its permit back. */
final class Throttle {
  static final int BURST = 100;
  static final int PER_SECOND = 10;

  private final Ticker ticker;
  private double permits = BURST;
  private long filledAt;

  Throttle(Ticker ticker) {
    this.ticker = ticker;
    this.filledAt = ticker.read();
  }

  synchronized boolean tryAcquire() {
    long now = ticker.read();
    permits = Math.min(BURST, permits + (now - filledAt) / 1e9 * PER_SECOND);
    filledAt = now;
    if (permits < 1) {
      return false;
    }
    permits--;
    return true;
  }

  synchronized void refund() {
    permits++;
  }
}
