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
    after.accept(
        BETWEEN_READS,
        () -> {
          justRead.remove(key);
          if (next.read != null) {
            Futures.relay(get(key, next.read), next.answer);
          }
        });
    return Futures.attempt(read);
  }
}
