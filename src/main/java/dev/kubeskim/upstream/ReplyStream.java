package dev.kubeskim.upstream;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BufferUtil;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** A reply's body as a stream for one reader, with back-pressure and a limit on each wait. */
final class ReplyStream extends InputStream implements AsyncBody.Consumer<List<ByteBuffer>> {
  /** Chunks are asked for this many ahead, which bounds the queue. */
  private static final int READ_AHEAD = 16;

  private static final int GZIP_BUFFER_BYTES = 16 << 10;

  private static final byte[] END = {};

  private final BlockingQueue<byte[]> chunks = new ArrayBlockingQueue<>(READ_AHEAD + 1);
  private final UnaryOperator<Duration> timeout;
  private final LongConsumer received;
  private @Nullable AsyncBody body;
  private volatile @Nullable Throwable failure;
  private InputStream current = InputStream.nullInputStream();
  private long openedAt;
  private boolean ended;

  /**
   * @param timeout gives the limit of each wait, from the time since the headers
   * @param received is told each chunk's size
   */
  ReplyStream(UnaryOperator<Duration> timeout, LongConsumer received) {
    this.timeout = timeout;
    this.received = received;
  }

  void open(AsyncBody opened) {
    body = opened;
    openedAt = System.nanoTime();
    opened.done().handle((unused, thrown) -> failure = thrown).thenRun(() -> chunks.add(END));
    for (int i = 0; i < READ_AHEAD; i++) {
      opened.consume();
    }
  }

  @Override
  public void consume(List<ByteBuffer> buffers, AsyncBody source) {
    byte[] chunk = BufferUtil.toArray(buffers);
    if (chunk.length == 0) {
      source.consume();
    } else {
      chunks.add(chunk);
    }
  }

  @Override
  public int read() throws IOException {
    return current.available() > 0 || nextChunk() ? current.read() : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    return current.available() > 0 || nextChunk() ? current.read(into, offset, length) : -1;
  }

  /** The body unzipped. Its end is the reply's end, so that the connection can be used again. */
  InputStream gunzipped() throws IOException {
    InputStream toTheEnd =
        new FilterInputStream(this) {
          /** Gzip reads past its trailer only if there may be more. */
          @Override
          public int available() {
            return 1;
          }
        };
    return new GZIPInputStream(toTheEnd, GZIP_BUFFER_BYTES);
  }

  private boolean nextChunk() throws IOException {
    if (ended) {
      return false;
    }
    byte[] chunk;
    try {
      chunk =
          chunks.poll(
              timeout.apply(Duration.ofNanos(System.nanoTime() - openedAt)).toNanos(),
              TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    if (chunk == null) {
      throw new IOException("the connection has gone silent");
    }
    if (chunk.length == 0) {
      if (failure != null) {
        throw new IOException("the connection broke", failure);
      }
      ended = true;
      return false;
    }
    received.accept(chunk.length);
    current = new ByteArrayInputStream(chunk);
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
