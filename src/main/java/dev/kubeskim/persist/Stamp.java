package dev.kubeskim.persist;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * A file's first bytes, which say how current its objects are. While the objects stay the same,
 * only this is written again. It lies within one disk sector, and has a checksum of its own.
 *
 * @param fileId random, and new with each whole file, so that no stamp is put on other objects
 * @param version the resourceVersion at which the apiserver had these objects
 * @param staleness what the objects' staleness was at {@code taken}
 */
record Stamp(long fileId, long version, Duration staleness, Moment taken) {
  static final int BYTES = 72;

  private static final long MAGIC = ByteBuffer.wrap("KUBESKIM".getBytes(US_ASCII)).getLong();
  private static final int FORMAT = 1;

  static Stamp read(FileChannel file) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(Channels.newInputStream(file.position(0)).readNBytes(BYTES));
    if (bytes.limit() < Long.BYTES + Integer.BYTES || bytes.getLong() != MAGIC) {
      throw new UnusableFileException("it is torn, or is no snapshot");
    }
    int format = bytes.getInt();
    if (format != FORMAT) {
      throw new UnusableFileException(
          "it has format %s, and this release reads format %s".formatted(format, FORMAT));
    }
    if (bytes.limit() < BYTES || bytes.getInt(BYTES - Integer.BYTES) != checksum(bytes)) {
      throw UnusableFileException.damaged();
    }
    long fileId = bytes.getLong();
    long version = bytes.getLong();
    Duration staleness = Duration.ofNanos(bytes.getLong());
    Instant wall = Instant.EPOCH.plusNanos(bytes.getLong());
    UUID boot = new UUID(bytes.getLong(), bytes.getLong());
    if (version < 0 || staleness.isNegative()) {
      throw UnusableFileException.damaged();
    }
    return new Stamp(fileId, version, staleness, new Moment(wall, boot, bytes.getLong()));
  }

  /** Leaves the file's position after the stamp. */
  void write(FileChannel file) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(BYTES).putLong(MAGIC).putInt(FORMAT);
    bytes.putLong(fileId).putLong(version).putLong(staleness.toNanos());
    bytes.putLong(ChronoUnit.NANOS.between(Instant.EPOCH, taken.wall()));
    bytes.putLong(taken.boot().getMostSignificantBits());
    bytes.putLong(taken.boot().getLeastSignificantBits());
    bytes.putLong(taken.ticks());
    bytes.putInt(checksum(bytes));
    Channels.newOutputStream(file.position(0)).write(bytes.array());
  }

  private static int checksum(ByteBuffer bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes.slice(0, BYTES - Integer.BYTES));
    return (int) checksum.getValue();
  }

  /** The objects' staleness at a later moment. */
  Duration stalenessAt(Moment now) throws UnusableFileException {
    Duration passed = now.since(taken);
    if (passed == null) {
      throw new UnusableFileException(
          "it was written at %s, which is in the future, so its age is unknown"
              .formatted(taken.wall()));
    }
    return staleness.plus(passed);
  }
}
