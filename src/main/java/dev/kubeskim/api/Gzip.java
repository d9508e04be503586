package dev.kubeskim.api;

import io.netty.buffer.ByteBuf;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/**
 * Gzips a cached answer, compressing its items only once. Go's clients ask for gzip by default, and
 * compressing costs many times as much as the rest of a read.
 *
 * <p>A list's head has its version, which every write moves. So the head goes out as an
 * uncompressed block, ahead of the kept blocks of the rest.
 */
final class Gzip {
  /** Answers from this size up are compressed for clients that accept it, as on the apiserver. */
  static final int FROM_BYTES = 128 << 10;

  private static final byte[] HEADER = {0x1f, (byte) 0x8b, Deflater.DEFLATED, 0, 0, 0, 0, 0, 0, -1};

  private Gzip() {}

  /**
   * The pieces of the gzip stream. The items' bytes are {@code shared}, and are retained for as
   * long as needed.
   */
  static Future<List<byte[]>> of(
      byte[] head, JoinedItems items, ByteBuf shared, Workers workers, Context context) {
    CRC32 checksum = new CRC32();
    checksum.update(head);
    checksum.update(shared.nioBuffer());
    byte[] storedBlock =
        littleEndian(5)
            .put((byte) 0)
            .putShort((short) head.length)
            .putShort((short) ~head.length)
            .array();
    byte[] trailer =
        littleEndian(8)
            .putInt((int) checksum.getValue())
            .putInt(head.length + items.length())
            .array();
    byte[] known = items.deflated;
    shared.retain();
    return (known != null
            ? Future.succeededFuture(known)
            : workers.admit(context, () -> deflateOnce(items, shared)))
        .andThen(result -> shared.release())
        .map(blocks -> List.of(HEADER, storedBlock, head, blocks, trailer));
  }

  private static ByteBuffer littleEndian(int length) {
    return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Of many requests that arrive together, only those that a worker takes first compress. */
  private static byte[] deflateOnce(JoinedItems items, ByteBuf shared) {
    byte[] blocks = items.deflated;
    if (blocks == null) {
      blocks = deflate(shared.nioBuffer());
      items.deflated = blocks;
    }
    return blocks;
  }

  private static byte[] deflate(ByteBuffer input) {
    ByteArrayOutputStream blocks = new ByteArrayOutputStream();
    Deflater deflater = new Deflater(Deflater.BEST_SPEED, /* nowrap= */ true);
    deflater.setInput(input);
    deflater.finish();
    for (byte[] slice = new byte[8192]; !deflater.finished(); ) {
      blocks.write(slice, 0, deflater.deflate(slice));
    }
    deflater.end();
    return blocks.toByteArray();
  }
}
