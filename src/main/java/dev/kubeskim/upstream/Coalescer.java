package dev.kubeskim.upstream;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes one read for all who want the same at about the same time. The first is served at once.
 * Those who come just after it wait, and share the next read. So nobody gets an answer that was
 * asked for before they came, and may predate the change that sent them. It is for one queue.
 */
final class Coalescer<K, V> {
  private static final Duration BETWEEN_READS = Duration.ofMillis(100);

  /**
   * While a read is under way, the next waits for up to this many pauses. Otherwise reads that hang
   * would be asked for faster than they get turns, until each store queued with one of its own.
   */
  private static final int PAUSES_FOR_A_SLOW_READ = 10;

  /** Those who wait for a key's next read. */
  private final class Next {
    final CompletableFuture<V> answer = new CompletableFuture<>();
    @Nullable Supplier<CompletableFuture<V>> read;
  }

  private final BiConsumer<Duration, Runnable> after;
  private final Map<K, Next> justRead = new HashMap<>();

  /** {@code after} runs a task after a pause. */
  Coalescer(BiConsumer<Duration, Runnable> after) {
    this.after = after;
  }

  CompletableFuture<V> get(K key, Supplier<CompletableFuture<V>> read) {
    Next waiting = justRead.get(key);
    if (waiting != null) {
      waiting.read = read;
      return waiting.answer;
    }
    Next next = new Next();
    justRead.put(key, next);
    CompletableFuture<V> answer = Futures.attempt(read);
    readAgainAfter(key, next, answer, PAUSES_FOR_A_SLOW_READ);
    return answer;
  }

  private void readAgainAfter(K key, Next next, CompletableFuture<V> previous, int pauses) {
    after.accept(
        BETWEEN_READS,
        () -> {
          if (!previous.isDone() && pauses > 1) {
            readAgainAfter(key, next, previous, pauses - 1);
            return;
          }
          justRead.remove(key);
          if (next.read != null) {
            Futures.relay(get(key, next.read), next.answer);
          }
        });
  }
}
