package dev.kubeskim.server;

import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.Memos;
import dev.kubeskim.query.RetainedViews;
import dev.kubeskim.query.SlowReaders;
import dev.kubeskim.transport.Connections;
import dev.kubeskim.transport.Laggard;
import dev.kubeskim.transport.SendQueues;
import dev.kubeskim.transport.SocketWriter;
import dev.kubeskim.transport.Ticks;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Iterator;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jboss.logging.Logger;

/**
 * Takes memory back from clients: always from those past a deadline, and while memory is short from
 * those that have held things up for a second.
 */
@Singleton
final class Shedder {
  private final Ticks ticks;
  private final ClientMemory memory;
  private final BufferLimit buffers;
  private final Connections connections;
  private final SocketWriter socket;
  private final SendQueues sendQueues;
  private final SlowReaders slowReaders;
  private final RetainedViews retained;
  private final Memos memos;
  private final AtomicBoolean shedding = new AtomicBoolean();
  private long nextWarning;

  Shedder(
      Ticks ticks,
      ClientMemory memory,
      BufferLimit buffers,
      Connections connections,
      SocketWriter socket,
      SendQueues sendQueues,
      SlowReaders slowReaders,
      RetainedViews retained,
      Memos memos) {
    this.ticks = ticks;
    this.memory = memory;
    this.buffers = buffers;
    this.connections = connections;
    this.socket = socket;
    this.sendQueues = sendQueues;
    this.slowReaders = slowReaders;
    this.retained = retained;
    this.memos = memos;
  }

  void start(@Observes StartupEvent event, Vertx vertx) {
    tickSoon(vertx);
  }

  /** A periodic timer would make up for the ticks that a stalled event loop has missed. */
  private void tickSoon(Vertx vertx) {
    vertx.setTimer(
        Ticks.MILLIS,
        id -> {
          tickSoon(vertx);
          tick();
        });
  }

  private void tick() {
    ticks.advance();
    boolean aSecondHasPassed = ticks.now() % Ticks.A_SECOND == 0;
    if (aSecondHasPassed) {
      socket.cutOffStalled();
      connections.cutOffUnfinished();
      memos.age();
    }
    memos.dropExcess();
    // Writes make old views dearer, also when no new reader comes.
    if (aSecondHasPassed || memory.isOverLent()) {
      slowReaders.cutOffExcess();
      retained.dropExcess();
    }
    sendQueues.tick();
    connections.acceptIfRoom();
    if ((memory.isShort() || buffers.isShort()) && !shedding.getAndSet(true)) {
      warn();
      // An idle connection loses less by being closed than a slow reader does.
      Runnable readers =
          () -> shedWhile(this::isShortForReaders, socket.laggards().iterator(), this::done);
      if (memory.isShort()) {
        shedWhile(memory::isShort, connections.laggards().iterator(), readers);
      } else {
        readers.run();
      }
    }
  }

  private boolean isShortForReaders() {
    return memory.isVeryShort() || buffers.isShort();
  }

  private void warn() {
    if (ticks.now() >= nextWarning) {
      nextWarning = ticks.now() + 60 * Ticks.A_SECOND;
      Logger.getLogger(Shedder.class)
          .warnf(
              "memory is short, so clients may be shed or get 429: %d connections hold %d of the %d KiB for clients, and %d KiB of buffers",
              connections.count(), memory.used() >> 10, memory.limit() >> 10, buffers.used() >> 10);
    }
  }

  /** One at a time, each after the last one's memory is back, so that no more go than must. */
  private void shedWhile(BooleanSupplier isShort, Iterator<Laggard> laggards, Runnable then) {
    if (!isShort.getAsBoolean() || !laggards.hasNext()) {
      then.run();
      return;
    }
    Laggard laggard = laggards.next();
    laggard
        .eventLoop()
        .execute(
            () -> {
              try {
                if (laggard.shed().getAsBoolean()) {
                  memory.countShed();
                }
              } finally {
                afterTurns(laggard.eventLoop(), 3, () -> shedWhile(isShort, laggards, then));
              }
            });
  }

  /** A closed connection's memory is given back two turns of the event loop later. */
  private static void afterTurns(Executor eventLoop, int turns, Runnable task) {
    eventLoop.execute(turns == 1 ? task : () -> afterTurns(eventLoop, turns - 1, task));
  }

  private void done() {
    shedding.set(false);
    connections.acceptIfRoom();
  }
}
