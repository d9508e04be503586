package dev.kubeskim.api;

import dev.kubeskim.json.Indenter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.Unpooled;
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

  private final Iterator<byte[]> pieces;
  private final ByteBuf chunk =
      Unpooled.unreleasableBuffer(Unpooled.buffer(Outlet.CHUNK_BYTES + SLICE_BYTES));
  private final OutputStream out;
  private final long heldBytes;
  private byte[] piece = Shape.NOTHING;
  private int offset;
  private boolean begun;
  private boolean finished;

  Chunks(Body body, boolean pretty, boolean gzip) {
    this.pieces = body.iterator();
    this.heldBytes = Outlet.CHUNK_BYTES + (gzip ? GZIP_BYTES : 0) + body.workingBytes();
    OutputStream plain = new ByteBufOutputStream(chunk);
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

  /** About the most memory that this takes until it is closed. */
  long heldBytes() {
    return heldBytes;
  }

  boolean isFinished() {
    return finished;
  }

  /** The next chunk, in the one buffer that all of them share: the last must have been taken. */
  ByteBuf next() {
    // Before the first, the buffer may hold gzip's header.
    if (begun) {
      chunk.clear();
    }
    begun = true;
    try {
      while (!finished && chunk.readableBytes() < Outlet.CHUNK_BYTES) {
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
}
