package dev.kubeskim.encode;

import static java.util.Objects.requireNonNullElseGet;

import dev.kubeskim.json.Json;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/**
 * Gzips a body that is in memory, so that cached items need compressing only once. Go's clients ask
 * for gzip by default, and compressing costs many times as much as the rest of a read.
 *
 * <p>A list's head has its version, which every write moves. So the head goes out uncompressed,
 * ahead of the kept blocks of the rest.
 */
public final class Gzip {
  /** Bodies from this size up are compressed for clients that accept it, as on the apiserver. */
  public static final int FROM_BYTES = 128 << 10;

  private static final byte[] HEADER = {0x1f, (byte) 0x8b, Deflater.DEFLATED, 0, 0, 0, 0, 0, 0, -1};

  private static final int MAX_STORED_BLOCK = 0xffff;

  /** To make a compressor takes a tenth as long as a Table's page does. Each has 256 KiB. */
  private static final Queue<Deflater> IDLE = new ArrayBlockingQueue<>(2);

  private Gzip() {}

  /** The pieces of the gzip stream of a body, whose first piece is its head. */
  public static List<byte[]> of(List<byte[]> body) {
    List<byte[]> rest = body.subList(1, body.size());
    // Off the heap, where a collection meanwhile would move it to the old generation.
    ByteBuf items = PooledByteBufAllocator.DEFAULT.directBuffer(Json.length(rest));
    try {
      rest.forEach(items::writeBytes);
      return stream(body.get(0), items.nioBuffer(), deflate(items.nioBuffer()));
    } finally {
      items.release();
    }
  }

  /** The same from the parts: the items are what {@link #deflate} was given. */
  public static List<byte[]> stream(byte[] head, ByteBuffer items, byte[] deflatedItems) {
    List<byte[]> pieces = new ArrayList<>();
    pieces.add(HEADER);
    for (int start = 0; start < head.length; start += MAX_STORED_BLOCK) {
      int length = Math.min(MAX_STORED_BLOCK, head.length - start);
      pieces.add(
          littleEndian(5 + length)
              .put((byte) 0)
              .putShort((short) length)
              .putShort((short) ~length)
              .put(head, start, length)
              .array());
    }
    pieces.add(deflatedItems);
    int length = head.length + items.remaining();
    CRC32 checksum = new CRC32();
    checksum.update(head);
    checksum.update(items);
    pieces.add(littleEndian(8).putInt((int) checksum.getValue()).putInt(length).array());
    return pieces;
  }

  private static ByteBuffer littleEndian(int length) {
    return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
  }

  public static byte[] deflate(ByteBuffer input) {
    ByteArrayOutputStream blocks = new ByteArrayOutputStream();
    Deflater deflater =
        requireNonNullElseGet(
            IDLE.poll(), () -> new Deflater(Deflater.BEST_SPEED, /* nowrap= */ true));
    deflater.setInput(input);
    deflater.finish();
    for (byte[] slice = new byte[8192]; !deflater.finished(); ) {
      blocks.write(slice, 0, deflater.deflate(slice));
    }
    deflater.reset();
    if (!IDLE.offer(deflater)) {
      deflater.end();
    }
    return blocks.toByteArray();
  }
}
