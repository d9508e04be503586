package dev.kubeskim.query;

import static java.util.Objects.requireNonNull;

import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.Reservation;
import jakarta.inject.Singleton;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;

/**
 * Bounds what sorts take while they run, however many workers there are. Large sorts of one {@link
 * Cost} take turns, so none waits for a far dearer one.
 */
@Singleton
final class SortMemory {
  /** An object's value, and its places in the lists. */
  private static final int OBJECT_BYTES = 200;

  private final ClientMemory memory;
  private final int objectsAtOnce;
  private final Map<Cost, Semaphore> turns = new EnumMap<>(Cost.class);

  SortMemory(ClientMemory memory) {
    this.memory = memory;
    this.objectsAtOnce = (int) Math.min(Integer.MAX_VALUE, memory.limit() / 8 / OBJECT_BYTES);
    for (Cost cost : Cost.values()) {
      turns.put(cost, new Semaphore(objectsAtOnce, /* fair= */ true));
    }
  }

  /** The share that it draws on. */
  ClientMemory share() {
    return memory;
  }

  /** Waits for the turn of a sort of so many objects, unless it is one for an event loop. */
  Reservation reserve(Cost cost, int objects) {
    if (cost == Cost.TRIVIAL) {
      return () -> {};
    }
    Semaphore turn = requireNonNull(turns.get(cost));
    int permits = Math.min(objects, objectsAtOnce);
    try {
      turn.acquire(permits);
    } catch (InterruptedException clientLeft) {
      throw new CancellationException();
    }
    Reservation held = memory.reserveIfRoom(ClientMemory.Use.LONG, (long) objects * OBJECT_BYTES);
    if (held == null) {
      turn.release(permits);
      throw memory.overLimit();
    }
    return held.and(() -> turn.release(permits));
  }
}
