package dev.kubeskim.encode;

import dev.kubeskim.json.Document;
import dev.kubeskim.json.Indenter;
import dev.kubeskim.memory.BufferLimit;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** Cuts a body into chunks of bounded size, indenting and compressing it on the way if asked. */
public final class ChunkEncoder implements AutoCloseable {
  /** What zlib allocates for one stream. */
  public static final int GZIP_BYTES = 256 << 10;

  /** How much is passed on at a time. Indenting can make it many times longer. */
  private static final int SLICE_BYTES = 2048;

  private final Body body;
  private final OutputStream out;
  private final long heldBytes;
  private byte[] piece = Encoder.NOTHING;
  private int offset;
  private @Nullable Iterator<? extends Document> objects;

  /** Counts the pieces begun. Even ones are the head, separators and tail; odd ones are items. */
  private long pieces;

  private boolean finished;

  /** Takes what is written outside {@link #next}: gzip's header, or the end of a broken body. */
  private final ByteArrayOutputStream aside = new ByteArrayOutputStream();

  private OutputStream target = aside;

  public ChunkEncoder(Body body, boolean pretty, boolean gzip) {
    this.body = body;
    this.heldBytes = BufferLimit.CHUNK_BYTES + (gzip ? GZIP_BYTES : 0) + body.workingBytes();
    OutputStream encoded = gzip ? gzip(new ToTarget()) : new ToTarget();
    this.out = pretty ? new Indenter(encoded) : encoded;
  }

  private static OutputStream gzip(OutputStream out) {
    try {
      return new GZIPOutputStream(out, SLICE_BYTES) {
        {
          def.setLevel(Deflater.BEST_SPEED);
        }
      };
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** About the most memory that this takes until it is closed, with a chunk that is being made. */
  public long heldBytes() {
    return heldBytes;
  }

  /** Fills an empty buffer with the next chunk, and says whether it is the last. */
  public boolean next(ByteBuf chunk) {
    int full = chunk.capacity() - SLICE_BYTES;
    target = new ByteBufOutputStream(chunk);
    try {
      aside.writeTo(target);
      aside.reset();
      while (!finished && chunk.readableBytes() <= full) {
        if (offset < piece.length) {
          int length = Math.min(SLICE_BYTES, piece.length - offset);
          out.write(piece, offset, length);
          offset += length;
        } else if (pieces <= Math.max(1, 2 * body.count())) {
          piece = piece(pieces++);
          offset = 0;
        } else {
          close();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      target = aside;
    }
    return finished;
  }

  private byte[] piece(long index) {
    Encoder encoder = body.encoder();
    if (index == 0) {
      return encoder.head(body.meta());
    }
    if (index >= 2 * body.count()) {
      return encoder.tail();
    }
    if (objects == null) {
      objects = body.objects().iterator();
    }
    return index % 2 == 0 ? encoder.separator() : body.items().bytesOf(objects.next(), objects);
  }

  @Override
  public void close() {
    if (!finished) {
      finished = true;
      try {
        out.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private final class ToTarget extends OutputStream {
    @Override
    public void write(int b) throws IOException {
      target.write(b);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
      target.write(bytes, from, length);
    }
  }
}
