package dev.kubeskim.cache;

import static java.util.Comparator.comparingLong;

import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.ClientMemory.Use;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.memory.Memos;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/**
 * The heap that all resources share for their objects ({@link HeapCost}) and for their stores
 * ({@link Overheads}). It has two limits.
 *
 * <p>What is to <em>stay</em> must fit into the pool's size, or else the largest resource stops.
 * What is there <em>for a while</em> comes on top: a list that is being gathered, a resource that a
 * reload builds beside the one that it replaces, and one that has been told to stop. That has a
 * small share of its own, and takes the rest from the memory for clients.
 *
 * <p>Its monitor also guards every {@link ResourceAccount} and {@link QuotaClaim}.
 */
public final class ObjectPool {
  private final MemoryBudget memory;
  private final ClientMemory clients;
  private final Consumer<String> warnings;
  private final ChangeLogs logs;
  private final Memos memos;

  /** Only those that hold something, so that a resource which is emptied leaves no trace. */
  private final Set<ResourceAccount> holders = new HashSet<>();

  private final Overheads overheads = new Overheads();

  /** Memos read this with no lock, since a writer may log while it has the monitor. */
  private volatile long held;

  private long gathered;
  private long borrowed;

  /** The warnings are lines for the log, on resources that are refused memory. */
  public ObjectPool(MemoryBudget memory, ClientMemory clients, Consumer<String> warnings) {
    this.warnings = warnings;
    this.memory = memory;
    this.clients = clients;
    this.logs = new ChangeLogs(memory.changeLogs());
    this.memos = new Memos(clients, () -> held);
  }

  /** A pool in a process that has no clients and no log. */
  public ObjectPool(MemoryBudget memory) {
    this(memory, new ClientMemory(memory), warning -> {});
  }

  /** What queries have worked out from these objects. */
  public Memos memos() {
    return memos;
  }

  public long size() {
    return memory.pool();
  }

  /** What the stores and their present snapshots take. */
  public synchronized long used() {
    return overheads.total() + held;
  }

  /** The part of the pool that the stores leave for their objects. */
  long forObjects() {
    return size() - overheads.lasting();
  }

  /** Counts a resource's stores, unless they would leave too little for objects. */
  boolean admit(ResourceAccount account) {
    if (overheads.ofOthersThan(account) + account.overhead() > size() * MemoryBudget.USUAL_FILL) {
      return false;
    }
    overheads.add(account);
    settleWithClients();
    return true;
  }

  /** The resource's stores are going, and so no longer count. */
  synchronized void dismiss(ResourceAccount account) {
    overheads.remove(account);
    settleWithClients();
  }

  /** What the lists that are under way take beside that. */
  public synchronized long gathered() {
    return gathered;
  }

  public ChangeLogs logs() {
    return logs;
  }

  void warn(String line) {
    warnings.accept(line);
  }

  /** Counts more for a list, if there is room. */
  synchronized boolean gather(long bytes) {
    if (!hasRoom(Use.RELIST, bytes)) {
      return false;
    }
    gathered += bytes;
    settleWithClients();
    return true;
  }

  synchronized void giveBack(long gatheredBytes) {
    gathered -= gatheredBytes;
    settleWithClients();
  }

  /** Whether the heap could take so much more at this moment. */
  boolean hasRoom(Use use, long bytes) {
    long loan = overdraft(bytes) - borrowed;
    return loan <= 0 || clients.hasRoom(use, loan);
  }

  /** Counts a change of what an account holds, which the account has already made. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // Its callers have the monitor.
  void changed(ResourceAccount account, long growth) {
    held += growth;
    if (account.heapBytes() > 0) {
      holders.add(account);
    } else {
      holders.remove(account);
    }
    settleWithClients();
  }

  private long overdraft(long more) {
    return Math.max(0, used() + gathered + more - size() - memory.relists());
  }

  private void settleWithClients() {
    long needed = overdraft(0);
    if (needed != borrowed) {
      clients.add(needed - borrowed);
      borrowed = needed;
    }
  }

  /** What all but this resource hold, and mean to keep. */
  long usedByOthersThan(ResourceAccount account) {
    List<ResourceAccount> others = running();
    others.removeIf(other -> other.place().equals(account.place()));
    return overheads.ofOthersThan(account) + lasting(others, ResourceAccount::heapBytes);
  }

  /**
   * The resources that must stop for one to grow so much: none, some others, or that one alone. The
   * largest go first. One that is within a {@code max-bytes} goes last, if the pool is large enough
   * to honour all such limits.
   */
  List<ResourceAccount> toStop(ResourceAccount growing, long growth) {
    if (held + growth <= forObjects()) {
      return List.of();
    }
    ToLongFunction<ResourceAccount> cost =
        each -> each.heapBytes() + (each.equals(growing) ? growth : 0);
    List<ResourceAccount> staying = running();
    if (!holders.contains(growing)) {
      staying.add(growing);
    }
    boolean honoursLimits =
        lasting(staying, ResourceAccount::promise) <= forObjects() * MemoryBudget.TOLERANCE;
    Comparator<ResourceAccount> limitedFirst =
        Comparator.comparing(each -> !honoursLimits || cost.applyAsLong(each) > each.promise());
    staying.sort(limitedFirst.thenComparing(comparingLong(cost)));
    List<ResourceAccount> stopping = new ArrayList<>();
    while (!staying.isEmpty() && lasting(staying, cost) > forObjects()) {
      stopping.add(staying.remove(staying.size() - 1));
    }
    return stopping.contains(growing) ? List.of(growing) : stopping;
  }

  private List<ResourceAccount> running() {
    List<ResourceAccount> running = new ArrayList<>(holders);
    running.removeIf(ResourceAccount::isStopped);
    return running;
  }

  /** Of a resource and the one that is to replace it, the larger counts. */
  private static long lasting(
      List<ResourceAccount> accounts, ToLongFunction<ResourceAccount> cost) {
    Map<Object, Long> byPlace = new HashMap<>();
    accounts.forEach(each -> byPlace.merge(each.place(), cost.applyAsLong(each), Math::max));
    return byPlace.values().stream().mapToLong(Long::longValue).sum();
  }
}
