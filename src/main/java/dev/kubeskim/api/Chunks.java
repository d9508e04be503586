package dev.kubeskim.api;

import dev.kubeskim.json.Indenter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** Cuts a body into chunks of bounded size, indenting and compressing it on the way if asked. */
final class Chunks implements AutoCloseable {
  /** What zlib allocates for one stream. */
  static final int GZIP_BYTES = 256 << 10;

  /** How much is passed on at a time. Indenting can make it many times longer. */
  private static final int SLICE_BYTES = 2048;

  private final Body body;
  private final Iterator<byte[]> pieces;
  private final OutputStream out;
  private final long heldBytes;
  private byte[] piece = Shape.NOTHING;
  private int offset;
  private boolean finished;

  /** Takes what is written outside {@link #next}: gzip's header, or the end of a broken body. */
  private final ByteArrayOutputStream aside = new ByteArrayOutputStream();

  private OutputStream target = aside;

  Chunks(Body body, boolean pretty, boolean gzip) {
    this.body = body;
    this.pieces = body.iterator();
    this.heldBytes = Outlet.CHUNK_BYTES + (gzip ? GZIP_BYTES : 0) + body.workingBytes();
    OutputStream plain = new ToTarget();
    OutputStream encoded = gzip ? gzip(plain) : plain;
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

  Body body() {
    return body;
  }

  /** About the most memory that this takes until it is closed, with a chunk that is being made. */
  long heldBytes() {
    return heldBytes;
  }

  boolean isFinished() {
    return finished;
  }

  /** Fills an empty buffer with the next chunk, and gives it back. */
  ByteBuf next(ByteBuf chunk) {
    target = new ByteBufOutputStream(chunk);
    try {
      aside.writeTo(target);
      aside.reset();
      while (!finished && chunk.readableBytes() <= Outlet.CHUNK_BYTES - SLICE_BYTES) {
        if (offset < piece.length) {
          int length = Math.min(SLICE_BYTES, piece.length - offset);
          out.write(piece, offset, length);
          offset += length;
        } else if (pieces.hasNext()) {
          piece = pieces.next();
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
    return chunk;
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
