package dev.kubeskim.encode;

import static java.util.Objects.requireNonNullElseGet;

import dev.kubeskim.json.Json;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;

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

  private interface Content {
    void writeTo(OutputStream blocks) throws IOException;
  }

  private Gzip() {}

  /** The pieces of the gzip stream of a body, whose first piece is its head. */
  public static List<byte[]> of(List<byte[]> body) {
    CRC32 checksum = new CRC32();
    checksum.update(body.get(0));
    byte[] deflated =
        deflate(
            blocks -> {
              // Pieces are short, and each call into zlib has a cost of its own.
              var out = new BufferedOutputStream(new CheckedOutputStream(blocks, checksum));
              for (byte[] piece : body.subList(1, body.size())) {
                out.write(piece);
              }
              out.flush();
            });
    return framed(body.get(0), deflated, checksum, Json.length(body));
  }

  /** The same from the parts: the items are what {@link #deflate} was given. */
  public static List<byte[]> stream(byte[] head, ByteBuffer items, byte[] deflatedItems) {
    int length = head.length + items.remaining();
    CRC32 checksum = new CRC32();
    checksum.update(head);
    checksum.update(items);
    return framed(head, deflatedItems, checksum, length);
  }

  private static List<byte[]> framed(byte[] head, byte[] deflatedItems, CRC32 checksum, int total) {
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
    pieces.add(littleEndian(8).putInt((int) checksum.getValue()).putInt(total).array());
    return pieces;
  }

  private static ByteBuffer littleEndian(int length) {
    return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
  }

  public static byte[] deflate(ByteBuffer input) {
    return deflate(blocks -> Channels.newChannel(blocks).write(input));
  }

  private static byte[] deflate(Content content) {
    Deflater deflater =
        requireNonNullElseGet(
            IDLE.poll(), () -> new Deflater(Deflater.BEST_SPEED, /* nowrap= */ true));
    ByteArrayOutputStream deflated = new ByteArrayOutputStream();
    try (OutputStream blocks = new DeflaterOutputStream(deflated, deflater, 8192)) {
      content.writeTo(blocks);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    deflater.reset();
    if (!IDLE.offer(deflater)) {
      deflater.end();
    }
    return deflated.toByteArray();
  }
}
