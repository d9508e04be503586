package dev.kubeskim.api;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;

/**
 * Gzips answers that were small enough to keep, compressing their items only once. Go's clients ask
 * for gzip by default, and compressing costs many times as much as the rest of a read.
 *
 * <p>A list's head has its version, which every write moves. So the head goes out as an
 * uncompressed block, ahead of the cached blocks of the rest, and an entry outlives writes to other
 * objects.
 */
final class GzipCache {
  private static final long MAX_BYTES = 2 << 20;
  private static final byte[] GZIP_HEADER = {
    0x1f, (byte) 0x8b, Deflater.DEFLATED, 0, 0, 0, 0, 0, 0, -1
  };

  /** The ETag stands for the items apart from their versions, and the checksum adds those. */
  private record Items(String etag, long checksum) {}

  private final Workers workers;
  private final Cache<Items, byte[]> deflated =
      Caffeine.newBuilder()
          .maximumWeight(MAX_BYTES)
          .weigher((Items items, byte[] blocks) -> blocks.length + 256)
          .executor(Runnable::run)
          .build();

  GzipCache(Workers workers) {
    this.workers = workers;
  }

  /** The pieces of a gzip stream of an answer's pieces, the first of which is its head. */
  Future<List<byte[]>> gzip(Context context, String etag, List<byte[]> pieces) {
    byte[] head = pieces.get(0);
    List<byte[]> rest = pieces.subList(1, pieces.size());
    Items items = new Items(etag, checksum(rest));
    byte[] cached = deflated.getIfPresent(items);
    byte[] stored =
        ByteBuffer.allocate(5)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put((byte) 0)
            .putShort((short) head.length)
            .putShort((short) ~head.length)
            .array();
    byte[] trailer =
        ByteBuffer.allocate(8)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt((int) checksum(pieces))
            .putInt(Outlet.length(pieces))
            .array();
    return (cached != null
            ? Future.succeededFuture(cached)
            : workers.admit(context, () -> deflated.get(items, unused -> deflate(rest))))
        .map(blocks -> List.of(GZIP_HEADER, stored, head, blocks, trailer));
  }

  private static long checksum(List<byte[]> pieces) {
    CRC32 crc = new CRC32();
    pieces.forEach(crc::update);
    return crc.getValue();
  }

  private static byte[] deflate(List<byte[]> pieces) {
    ByteArrayOutputStream blocks = new ByteArrayOutputStream();
    Deflater deflater = new Deflater(Deflater.BEST_SPEED, /* nowrap= */ true);
    try (OutputStream out = new DeflaterOutputStream(blocks, deflater, 8192)) {
      for (byte[] piece : pieces) {
        out.write(piece);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      deflater.end();
    }
    return blocks.toByteArray();
  }
}
