package dev.kubeskim.upstream;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * One resource's turns at something that a process does only a few of at a time. They are given in
 * the order in which they were asked for. A resource gets fewer than all, so that one whose
 * requests hang cannot keep the others waiting.
 */
final class Turns {
  /** What the resources share. It guards all state here. */
  private static final class Shared {
    final Set<Turn> waiting = new LinkedHashSet<>();
    int free;
  }

  /** A place in the queue, and then a turn. */
  final class Turn {
    private final CompletableFuture<Void> granted = new CompletableFuture<>();
    private final Executor executor;
    private final Turns resource = Turns.this;
    private boolean isHeld;

    private Turn(Executor executor) {
      this.executor = executor;
    }

    /** Completes on the asker's executor. It is cancelled if the turn is given back before. */
    CompletableFuture<Void> granted() {
      return granted;
    }

    /** Ends the turn, or the wait for it. A second call does nothing. */
    void giveBack() {
      synchronized (process) {
        process.waiting.remove(this);
        process.free += isHeld ? 1 : 0;
        held -= isHeld ? 1 : 0;
        isHeld = false;
      }
      if (!granted.isDone()) {
        granted.cancel(false);
      }
      grant();
    }
  }

  private final Shared process;
  private final int forResource;
  private int held;

  Turns(int forProcess, int forResource) {
    this(new Shared(), forResource);
    process.free = forProcess;
  }

  private Turns(Shared process, int forResource) {
    this.process = process;
    this.forResource = forResource;
  }

  static Turns atListing() {
    return new Turns(4, 3);
  }

  Turns forAnotherResource() {
    return new Turns(process, forResource);
  }

  /** Joins the queue. The turn must be given back, whether or not it has come. */
  Turn ask(Executor executor) {
    Turn turn = new Turn(executor);
    synchronized (process) {
      process.waiting.add(turn);
    }
    grant();
    return turn;
  }

  private void grant() {
    List<Turn> due = new ArrayList<>();
    synchronized (process) {
      Iterator<Turn> queue = process.waiting.iterator();
      while (process.free > 0 && queue.hasNext()) {
        Turn turn = queue.next();
        if (turn.resource.held < forResource) {
          queue.remove();
          process.free--;
          turn.resource.held++;
          turn.isHeld = true;
          due.add(turn);
        }
      }
    }
    due.forEach(turn -> turn.executor.execute(() -> turn.granted.complete(null)));
  }

  /** How many more turns this resource could have now. */
  int free() {
    synchronized (process) {
      return Math.min(process.free, forResource - held);
    }
  }
}
