package dev.kubeskim.json;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;

/** 64 bits of SHA-256: a content hash that is the same in every process. */
public final class Fingerprint {

  /** For hashes that are made in one call. A projection makes one for each object. */
  private static final ThreadLocal<MessageDigest> REUSED =
      ThreadLocal.withInitial(Fingerprint::newDigest);

  private static final int MOST_BUFFERED = 128 * Long.BYTES;

  private ByteBuffer added = ByteBuffer.allocate(2 * Long.BYTES);

  /** Null until more numbers are added than the buffer holds. */
  private @Nullable MessageDigest digest;

  /** The whole SHA-256. */
  public static byte[] sha256(byte[] bytes) {
    return REUSED.get().digest(bytes);
  }

  public static long of(byte[] bytes) {
    return ofAllBut(bytes, 0, 0);
  }

  /** The hash of the bytes without those between two offsets. */
  public static long ofAllBut(byte[] bytes, int start, int end) {
    MessageDigest digest = REUSED.get();
    digest.update(bytes, 0, start);
    digest.update(bytes, end, bytes.length - end);
    return finish(digest);
  }

  public void add(long number) {
    if (!added.hasRemaining() && added.capacity() < MOST_BUFFERED) {
      added = ByteBuffer.allocate(MOST_BUFFERED).put(added.flip());
    } else if (!added.hasRemaining()) {
      digest = digest == null ? newDigest() : digest;
      digest.update(added.flip());
      added.clear();
    }
    added.putLong(number);
  }

  /** The hash of all that was added, and then of these bytes. */
  public long endWith(byte[] bytes) {
    MessageDigest all = digest == null ? REUSED.get() : digest;
    all.update(added.flip());
    all.update(bytes);
    return finish(all);
  }

  private static long finish(MessageDigest digest) {
    return ByteBuffer.wrap(digest.digest()).getLong();
  }

  private static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
