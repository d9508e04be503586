package dev.kubeskim.memory;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what queries have worked out from objects, with one {@link Memo} for each topic, such as a
 * field's values. No answer depends on them. They take only what clients leave unused of their
 * memory, and give it back when clients need it.
 */
public final class Memos {
  /**
   * Until it has been idle for so long, a memo does not make way, or two could evict each other.
   */
  static final int PROTECTED_SECONDS = 5;

  /** A memo is begun anew at this age, since it still has entries for what has been deleted. */
  static final int LIFETIME_SECONDS = 600;

  private static final long LEAST_ROOM = 1 << 20;
  private static final int TOPIC_BYTES = 400;
  private static final int CHARACTER_BYTES = 64;

  /** An entry of a hash table with a small key. */
  private static final int ENTRY_BYTES = 64;

  /** A value that knows about how much heap it takes. */
  public interface Weighed {
    int heapBytes();
  }

  /** What a memo is about. Equal topics share one, and its text says how large it is. */
  @SuppressWarnings("UnusedTypeParameter") // They tie a topic to the type of its memo.
  public interface Topic<K, V extends Weighed> {}

  private final ClientMemory clients;
  private final LongSupplier objectBytes;

  /** The least recently used is first. */
  private final Map<Topic<?, ?>, Memo<?, ?>> byTopic = new LinkedHashMap<>(16, 0.75f, true);

  private long used;
  private long seconds;

  /** {@code objectBytes} gives the heap that all cached objects take. */
  public Memos(ClientMemory clients, LongSupplier objectBytes) {
    this.clients = clients;
    this.objectBytes = objectBytes;
  }

  /** The topic's memo. With no room for it, that is one which keeps nothing. */
  @SuppressWarnings("unchecked")
  public synchronized <K, V extends Weighed> Memo<K, V> of(Topic<K, V> topic) {
    Memo<K, V> memo = (Memo<K, V>) byTopic.get(topic);
    if (memo == null) {
      memo = new Memo<>();
      if (charge(memo, TOPIC_BYTES + (long) CHARACTER_BYTES * topic.toString().length())) {
        memo.entries = new ConcurrentHashMap<>();
        byTopic.put(topic, memo);
      }
    }
    memo.usedAt = seconds;
    return memo;
  }

  public synchronized long used() {
    return used;
  }

  /** To be called once a second. */
  public synchronized void age() {
    seconds++;
    byTopic.values().removeIf(memo -> seconds - memo.madeAt >= LIFETIME_SECONDS && drop(memo));
  }

  /** Gives back what clients have come to need. */
  public synchronized void dropExcess() {
    if (used > 0) {
      dropUntil(room(), memo -> true);
    }
  }

  private long room() {
    long forObjects = Math.max(LEAST_ROOM, objectBytes.getAsLong());
    return Math.min(forObjects, Math.min(clients.limit() / 4, clients.unused()));
  }

  /** One memo leaves a quarter of the room to the others. */
  private boolean charge(Memo<?, ?> memo, long growth) {
    long room = room();
    if (growth > 0 && memo.bytes + growth > room / 4 * 3) {
      return false;
    }
    dropUntil(room - growth, other -> other != memo && seconds - other.usedAt > PROTECTED_SECONDS);
    if (growth > 0 && used + growth > room) {
      return false;
    }
    memo.bytes += growth;
    used += growth;
    return true;
  }

  private void dropUntil(long most, Predicate<Memo<?, ?>> mayGo) {
    Iterator<Memo<?, ?>> oldest = byTopic.values().iterator();
    while (used > most && oldest.hasNext()) {
      Memo<?, ?> memo = oldest.next();
      if (!mayGo.test(memo)) {
        return;
      }
      drop(memo);
      oldest.remove();
    }
  }

  @CanIgnoreReturnValue
  private boolean drop(Memo<?, ?> memo) {
    memo.entries = null;
    used -= memo.bytes;
    return true;
  }

  /** A map that may decline an entry, or lose all of them at any time. Reads take no lock. */
  public final class Memo<K, V extends Weighed> {
    private final long madeAt = seconds;

    /** Null once it has been dropped, so that a slow reader keeps nothing alive through it. */
    private volatile @Nullable Map<K, V> entries;

    private long usedAt;
    private long bytes;

    private Memo() {}

    public boolean isEmpty() {
      Map<K, V> kept = entries;
      return kept == null || kept.isEmpty();
    }

    public @Nullable V get(K key) {
      Map<K, V> kept = entries;
      return kept == null ? null : kept.get(key);
    }

    /** Keeps the value if there is room for it. */
    public void offer(K key, V value) {
      synchronized (Memos.this) {
        Map<K, V> kept = entries;
        if (kept != null) {
          V old = kept.get(key);
          if (charge(this, value.heapBytes() + (old == null ? ENTRY_BYTES : -old.heapBytes()))) {
            kept.put(key, value);
          }
        }
      }
    }
  }
}
