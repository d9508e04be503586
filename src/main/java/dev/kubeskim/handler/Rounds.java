package dev.kubeskim.handler;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Gives the watch streams of one event loop their turns. It has only one task on the loop at a
 * time, so that no crowd of streams can queue ahead of reads, or of the reflectors' next chunks.
 *
 * <p>Streams that writes have woken go in rounds, and a large round is followed by a pause. A send
 * costs far more than an event in it, so under many writes each stream then sends several at once.
 */
final class Rounds {
  private static final long PAUSE_MICROS_A_STREAM = 100;
  private static final long MAX_PAUSE_MICROS = 100_000;

  /** A shorter pause would cost more than it saves. */
  private static final long MIN_PAUSE_MICROS = 2000;

  private final ScheduledExecutorService loop;

  /** Only the loop touches this. While it has any, a task for the first is under way. */
  private final Queue<Runnable> due = new ArrayDeque<>();

  private List<Runnable> woken = new ArrayList<>();

  /** Whether the loop is sure to look at {@link #woken} again. */
  private boolean willLook;

  Rounds(ScheduledExecutorService loop) {
    this.loop = loop;
  }

  /** From any thread: gives a turn in the next round. */
  void inNextRound(Runnable turn) {
    if (noteWoken(turn)) {
      loop.execute(this::beginRound);
    }
  }

  /** From the loop: gives a turn behind those that are due, with no pause. */
  void soon(Runnable turn) {
    due.add(turn);
    if (due.size() == 1) {
      loop.execute(this::takeTurn);
    }
  }

  private synchronized boolean noteWoken(Runnable turn) {
    woken.add(turn);
    boolean needsTask = !willLook;
    willLook = true;
    return needsTask;
  }

  private void beginRound() {
    List<Runnable> round;
    long pause;
    synchronized (this) {
      round = woken;
      woken = new ArrayList<>();
      pause = Math.min(MAX_PAUSE_MICROS, PAUSE_MICROS_A_STREAM * round.size());
      willLook = pause >= MIN_PAUSE_MICROS;
    }
    round.forEach(this::soon);
    if (pause >= MIN_PAUSE_MICROS) {
      loop.schedule(this::beginRound, pause, TimeUnit.MICROSECONDS);
    }
  }

  private void takeTurn() {
    try {
      due.element().run();
    } finally {
      due.remove();
      if (!due.isEmpty()) {
        loop.execute(this::takeTurn);
      }
    }
  }
}
