package dev.kubeskim.handler;

import dev.kubeskim.cache.CachedResource;
import dev.kubeskim.config.Settings;
import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.meta.StatusException;
import dev.kubeskim.query.ResourceScope;
import dev.kubeskim.response.ApiExchange;
import dev.kubeskim.response.ReadExchange;
import dev.kubeskim.transport.Exchange;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/**
 * The requests that stay open: watches, followed logs, long polls and reads that wait for a
 * version. It limits their number and memory, checks each one's right and freshness every second,
 * and ends them at the stop.
 */
@Singleton
public final class OpenRequests {
  /**
   * About what a request takes for staying open: its deadline, its stream or waiter, its
   * subscription and its access check.
   */
  private static final int LEASE_BYTES = 1450;

  /** An open request. It is called on its own event loop, and must close its lease when it ends. */
  public interface Client {
    /** It is called once a second. */
    default void tick() {}

    /** The request must not go on. */
    void refuse(Throwable reason);

    /** The service is stopping: end in good order. */
    void finish();

    /** The client has gone. */
    void disconnected();
  }

  private final int limit;
  private final ClientMemory memory;

  /** Oldest first. At the stop they move to {@link #ending}, one by one. */
  private final Set<Lease> open = new LinkedHashSet<>();

  private final Set<Lease> ending = new HashSet<>();
  private final Map<ScheduledExecutorService, Pulse> pulses = new HashMap<>();
  private boolean draining;

  OpenRequests(Settings settings, ClientMemory memory) {
    this.memory = memory;
    this.limit = settings.skim().limits().streams();
  }

  /** What an open request is, and what it must keep to. */
  private interface Terms {
    default boolean isStream() {
      return true;
    }

    /** What it keeps beyond what every open request does. */
    default int bytes() {
      return 0;
    }

    /** It is given 1 when the request opens, and -1 when it ends. */
    void count(int change);

    default void checkFreshness() {}

    default Future<Void> reauthorize() {
      return Future.succeededFuture();
    }
  }

  private record ReadTerms(ReadExchange read) implements Terms {
    @Override
    public boolean isStream() {
      return read.options().watch() != null;
    }

    @Override
    public int bytes() {
      return read.request().needsManyRights()
          ? 2 * read.scope().bytes() + read.clearance().bytes()
          : 0;
    }

    @Override
    public void count(int change) {
      for (ResourceScope each : read.scope().resources()) {
        CachedResource.Counters counters = each.resource().counters();
        (isStream() ? counters.watchers : counters.heldRequests).add(change);
      }
    }

    @Override
    public void checkFreshness() {
      read.checkFreshness();
    }

    @Override
    public Future<Void> reauthorize() {
      return read.exchange().reauthorize();
    }
  }

  /** Admits a read of a cache, or refuses it. */
  Lease open(ReadExchange read, Client client) {
    return open(read.exchange(), client, new ReadTerms(read));
  }

  /** The same for a forwarded stream, of which the apiserver decides how long it may last. */
  public Lease openForwarded(ApiExchange exchange, Client client, LongAdder headCount) {
    return open(exchange, client, headCount::add);
  }

  private synchronized Lease open(ApiExchange exchange, Client client, Terms terms) {
    if (draining) {
      throw StatusException.notYet("kube-skim is stopping");
    }
    if (exchange.response().closed()) {
      throw StatusException.badRequest("the client has gone");
    }
    if (open.size() >= limit) {
      throw StatusException.overLimit(
          "over the limit of %s open watches and held requests (skim.limits.streams)"
              .formatted(limit));
    }
    memory.checkRoom(ClientMemory.Use.LASTING);
    Lease lease = new Lease(exchange, client, terms);
    open.add(lease);
    exchange.response().closeHandler(unused -> lease.ifOpen(client::disconnected));
    return lease;
  }

  /** Admits no more, and says how many are open. Each is given to the action, on its own loop. */
  public synchronized int beginDrain(Consumer<Exchange> action) {
    draining = true;
    open.forEach(lease -> lease.later(() -> action.accept(lease.exchange)));
    return open.size();
  }

  /** Has the oldest request end in good order, and says how many have yet to be told. */
  public synchronized int endOldest() {
    if (!open.isEmpty()) {
      Lease oldest = open.iterator().next();
      open.remove(oldest);
      ending.add(oldest);
      oldest.later(oldest::finish);
    }
    return open.size();
  }

  /** Breaks off the watches that were told to end and have not. After the result, none is left. */
  public synchronized CompletableFuture<Void> cutOffWatches() {
    return CompletableFuture.allOf(
        ending.stream()
            .filter(lease -> lease.terms.isStream())
            .map(Lease::cutOff)
            .toArray(CompletableFuture<?>[]::new));
  }

  private synchronized void remove(Lease lease) {
    open.remove(lease);
    ending.remove(lease);
  }

  /** One open request's place. */
  public final class Lease {
    private final ApiExchange exchange;
    private final Terms terms;
    private final Client client;
    private final Runnable ticker;
    private final Pulse.Group pulse;
    private long deadline = -1;
    private boolean checking;
    private boolean finishing;
    private boolean closed;

    private Lease(ApiExchange exchange, Client client, Terms terms) {
      this.exchange = exchange;
      this.terms = terms;
      terms.count(1);
      memory.add(LEASE_BYTES + terms.bytes());
      this.client = client;
      this.ticker = () -> later(this::tick);
      this.pulse = pulses.computeIfAbsent(exchange.eventLoop(), Pulse::new).add(ticker);
    }

    /** Runs the action after a time, unless the lease is closed first. */
    void after(Duration time, Runnable action) {
      deadline = vertx().setTimer(time.toMillis(), id -> action.run());
    }

    private void tick() {
      try {
        terms.checkFreshness();
        if (finishing) {
          client.finish();
        } else {
          client.tick();
        }
      } catch (StatusException tooStale) {
        client.refuse(tooStale);
      }
      if (!checking && !closed) {
        checking = true;
        Future<Void> allowed = terms.reauthorize();
        allowed.onComplete(yes -> checking = false, no -> ifOpen(() -> client.refuse(no)));
      }
    }

    private void finish() {
      finishing = true;
      client.finish();
    }

    private CompletableFuture<Void> cutOff() {
      later(
          () -> {
            client.disconnected();
            exchange.abort();
          });
      return CompletableFuture.runAsync(() -> {}, exchange::execute);
    }

    /** From any thread: runs the action on the request's loop, unless it has ended by then. */
    private void later(Runnable action) {
      exchange.execute(() -> ifOpen(action));
    }

    private void ifOpen(Runnable action) {
      if (!closed) {
        action.run();
      }
    }

    /** Gives the place up and then runs the outcome, unless an earlier call has done so. */
    public void closeAnd(Runnable outcome) {
      if (!closed) {
        closed = true;
        remove(this);
        memory.add(-LEASE_BYTES - terms.bytes());
        terms.count(-1);
        pulse.remove(ticker);
        vertx().cancelTimer(deadline);
        exchange.attempt(outcome);
      }
    }

    private Vertx vertx() {
      return exchange.context().owner();
    }
  }
}
