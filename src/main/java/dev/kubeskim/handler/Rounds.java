package dev.kubeskim.handler;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Gives the watch streams of one event loop their turns. It has only one task on the loop at a
 * time, so that no crowd of streams can queue ahead of reads, or of the reflectors' next chunks.
 *
 * <p>Streams that writes have woken go in rounds. If a large round has not ended when one of its
 * streams is woken again, a pause follows it. A send costs far more than an event in it, so under
 * many writes each stream then sends several at once.
 */
final class Rounds {
  private static final long PAUSE_MICROS_A_STREAM = 100;
  private static final long MAX_PAUSE_MICROS = 100_000;

  /** A shorter pause would cost more than it saves. */
  private static final long MIN_PAUSE_MICROS = 2000;

  /** One stream's part in the rounds. */
  final class Member implements Runnable {
    private final Runnable turn;
    private final AtomicBoolean isWoken = new AtomicBoolean();

    /** The latest round that it was woken for. The lock of the rounds guards it. */
    private long lastRound = -1;

    private Member(Runnable turn) {
      this.turn = turn;
    }

    /** From any thread: gives it a turn in the next round, unless it is waiting for one. */
    void wake() {
      if (isWoken.compareAndSet(false, true) && noteWoken(this)) {
        loop.execute(Rounds.this::beginRound);
      }
    }

    @Override
    public void run() {
      isWoken.set(false);
      turn.run();
    }
  }

  private final ScheduledExecutorService loop;

  /** Only the loop touches this. While it has any, a task for the first is under way. */
  private final Queue<Runnable> due = new ArrayDeque<>();

  private List<Member> woken = new ArrayList<>();
  private long round;

  /**
   * Whether any of {@link #woken} was in the latest round. Others do not show that writes outrun
   * the rounds, since one write may still be waking streams when its first round begins.
   */
  private boolean anyIsWokenAgain;

  /** Whether the loop is sure to look at {@link #woken} again. */
  private boolean willLook;

  Rounds(ScheduledExecutorService loop) {
    this.loop = loop;
  }

  Member member(Runnable turn) {
    return new Member(turn);
  }

  /** From the loop: gives a turn behind those that are due, with no pause. */
  void soon(Runnable turn) {
    due.add(turn);
    if (due.size() == 1) {
      loop.execute(this::takeTurn);
    }
  }

  private synchronized boolean noteWoken(Member member) {
    woken.add(member);
    anyIsWokenAgain |= member.lastRound == round;
    member.lastRound = round + 1;
    boolean needsTask = !willLook;
    willLook = true;
    return needsTask;
  }

  private void beginRound() {
    List<Member> members;
    long pause;
    synchronized (this) {
      round++;
      members = woken;
      woken = new ArrayList<>();
      anyIsWokenAgain = false;
      pause = Math.min(MAX_PAUSE_MICROS, PAUSE_MICROS_A_STREAM * members.size());
      willLook = pause >= MIN_PAUSE_MICROS;
    }
    members.forEach(this::soon);
    if (pause >= MIN_PAUSE_MICROS) {
      soon(() -> endLargeRound(pause));
    }
  }

  private synchronized void endLargeRound(long pauseMicros) {
    willLook = !woken.isEmpty();
    if (willLook) {
      loop.schedule(this::beginRound, anyIsWokenAgain ? pauseMicros : 0, TimeUnit.MICROSECONDS);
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
