package dev.kubeskim.forward;

import dev.kubeskim.cache.Store;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.JsonValue;
import dev.kubeskim.memory.BufferLimit;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.query.Cost;
import dev.kubeskim.response.ApiExchange;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Holds the answer to a write until the caches have it, so that its client reads its own write. */
final class WriteWait {
  private static final Duration LIMIT = Duration.ofSeconds(3);

  /** Above the largest object that the apiserver stores. */
  private static final int MOST_BYTES = 4 << 20;

  private final Forwarder forwarder;
  private final ApiExchange exchange;
  private final OwnWrite write;
  private final ResponseRelay relay;
  private final Deque<OwnWrite.Expectation> unmet = new ArrayDeque<>(1);
  private final AtomicBoolean wakeQueued = new AtomicBoolean();
  private final Runnable listener = this::wake;
  private List<Store> watched = List.of();
  private long deadline = -1;
  private boolean isOver;

  WriteWait(Forwarder forwarder, ApiExchange exchange, OwnWrite write, ResponseRelay relay) {
    this.forwarder = forwarder;
    this.exchange = exchange;
    this.write = write;
    this.relay = relay;
  }

  void start() {
    exchange.alsoOnEnd(this::stop);
    if (!relay.isPlainJson()) {
      answer("it did not wait, since the answer is not JSON");
      return;
    }
    deadline =
        vertx()
            .setTimer(LIMIT.toMillis(), id -> answer("it has waited " + LIMIT.toSeconds() + "s"));
    relay
        .peek(MOST_BYTES)
        .compose(this::read)
        .onComplete(
            this::await,
            unread ->
                answer("it did not wait, since it has no room for the answer or cannot read it"));
  }

  private Future<List<OwnWrite.Expectation>> read(Buffer body) {
    // The relay may send its buffer meanwhile, so this is a copy. Parsing makes another.
    byte[] bytes = body.getBytes();
    if (bytes.length <= 4 * BufferLimit.CHUNK_BYTES) {
      return Future.succeededFuture(parse(bytes));
    }
    Reservation copies = forwarder.buffers().reserve(2L * bytes.length);
    return forwarder
        .workers()
        .run(exchange, Cost.LOW, () -> parse(bytes))
        .andThen(parsed -> copies.release());
  }

  private List<OwnWrite.Expectation> parse(byte[] bytes) {
    JsonValue answer = bytes.length == 0 ? JsonValue.MISSING : Json.parse(bytes);
    if (!answer.isObject()) {
      throw new IllegalArgumentException("the answer is no JSON object");
    }
    return write.expectations(answer);
  }

  private void await(List<OwnWrite.Expectation> expectations) {
    if (isOver) {
      return;
    }
    unmet.addAll(expectations);
    watched = expectations.stream().map(OwnWrite.Expectation::store).distinct().toList();
    watched.forEach(store -> store.subscribe(listener));
    check();
  }

  /** This runs on the reflector's thread. */
  private void wake() {
    if (wakeQueued.compareAndSet(false, true)) {
      exchange.execute(this::check);
    }
  }

  private void check() {
    wakeQueued.set(false);
    while (!unmet.isEmpty() && unmet.element().isMet()) {
      unmet.remove();
    }
    if (unmet.isEmpty()) {
      answer(null);
    }
  }

  private void answer(@Nullable String whyNotSeen) {
    if (isOver) {
      return;
    }
    stop();
    if (whyNotSeen != null) {
      forwarder.counts().lateWrites().increment();
      exchange.warn("the write was made, but kube-skim's cache may not have it yet: " + whyNotSeen);
    }
    exchange.attempt(relay::start);
  }

  private void stop() {
    isOver = true;
    watched.forEach(store -> store.unsubscribe(listener));
    vertx().cancelTimer(deadline);
  }

  private Vertx vertx() {
    return exchange.context().owner();
  }
}
