package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.http.AsyncBody;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A reply's body as a stream for one reader, with back-pressure and a limit on each wait. */
final class ReplyStream extends InputStream implements AsyncBody.Consumer<List<ByteBuffer>> {
  /** Chunks are asked for this many ahead, which bounds the queue. */
  private static final int READ_AHEAD = 16;

  private static final List<ByteBuffer> END = List.of();

  private final BlockingQueue<List<ByteBuffer>> chunks = new ArrayBlockingQueue<>(READ_AHEAD + 1);
  private final Deque<ByteBuffer> current = new ArrayDeque<>();
  private final Supplier<Duration> timeout;
  private final LongConsumer received;
  private @Nullable AsyncBody body;
  private volatile @Nullable Throwable failure;
  private boolean ended;

  /**
   * Makes a stream that has no body yet.
   *
   * @param timeout how long the next wait for bytes may last
   * @param received told the size of each chunk
   */
  ReplyStream(Supplier<Duration> timeout, LongConsumer received) {
    this.timeout = timeout;
    this.received = received;
  }

  void open(AsyncBody opened) {
    body = opened;
    opened
        .done()
        .whenComplete(
            (unused, thrown) -> {
              failure = thrown;
              chunks.add(END);
            });
    for (int i = 0; i < READ_AHEAD; i++) {
      opened.consume();
    }
  }

  @Override
  public void consume(List<ByteBuffer> chunk, AsyncBody source) {
    if (chunk.isEmpty()) {
      source.consume();
    } else {
      chunks.add(chunk);
    }
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    while (current.isEmpty() || !current.element().hasRemaining()) {
      if (current.poll() == null && !nextChunk()) {
        return -1;
      }
    }
    ByteBuffer buffer = current.element();
    int count = Math.min(length, buffer.remaining());
    buffer.get(into, offset, count);
    return count;
  }

  private boolean nextChunk() throws IOException {
    if (ended) {
      return false;
    }
    List<ByteBuffer> chunk;
    try {
      chunk = chunks.poll(timeout.get().toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    if (chunk == null) {
      throw new IOException("the connection has gone silent");
    }
    if (chunk.isEmpty()) {
      if (failure != null) {
        throw new IOException("the connection broke", failure);
      }
      ended = true;
      return false;
    }
    for (ByteBuffer buffer : chunk) {
      received.accept(buffer.remaining());
      current.add(buffer);
    }
    requireNonNull(body).consume();
    return true;
  }

  boolean isExhausted() {
    return ended;
  }

  @Override
  public void close() {
    if (body != null && !body.done().isDone()) {
      body.cancel();
    }
  }
}
