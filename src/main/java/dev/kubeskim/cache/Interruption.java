package dev.kubeskim.cache;

import java.util.concurrent.CancellationException;

/** Lets work over many objects be stopped. Its thread is interrupted when its client has left. */
public final class Interruption {
  private Interruption() {}

  /** To be called for each object, or each leaf of them. */
  public static void check() {
    if (Thread.currentThread().isInterrupted()) {
      throw new CancellationException();
    }
  }
}
