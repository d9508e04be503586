package dev.kubeskim.persist;

import dev.kubeskim.cache.StoredObject;
import dev.kubeskim.json.Json;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.function.ObjIntConsumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;

/**
 * The layout of a file: a stamp, a header, the objects and a checksum. docs/snapshots.md has each
 * byte. An instance reads one file from front to back, and holds one object at a time.
 */
final class SnapshotFile {
  private static final int BUFFER_BYTES = 64 << 10;

  /** A CRD, which supplies the columns, is smaller than this. */
  private static final int MAX_HEADER_BYTES = 4 << 20;

  /** Trimming may add the type to an object that came without it. */
  private static final int MAX_OBJECT_BYTES = Json.MAX_VALUE_BYTES + 1024;

  private final Stamp stamp;
  private final Header header;
  private final DataInputStream in;

  /** The bytes from here to the checksum. */
  private long left;

  static void write(FileChannel file, Stamp stamp, Header header, Iterable<StoredObject> objects)
      throws IOException {
    stamp.write(file);
    CRC32C checksum = new CRC32C();
    var checked = new CheckedOutputStream(Channels.newOutputStream(file), checksum);
    var out = new DataOutputStream(new BufferedOutputStream(checked, BUFFER_BYTES));
    byte[] json = header.encode();
    out.writeInt(json.length);
    out.write(json);
    for (StoredObject object : objects) {
      out.writeInt(object.receivedSize());
      out.writeInt(object.json().length);
      out.write(object.json());
    }
    out.flush();
    out.writeInt((int) checksum.getValue());
    out.flush();
  }

  /** Checks the whole file first, because stored JSON is later read with no checks. */
  static SnapshotFile verified(FileChannel file) throws IOException {
    Stamp stamp = Stamp.read(file);
    CRC32C checksum = new CRC32C();
    ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    long end = file.size() - Integer.BYTES;
    for (long left = end - Stamp.BYTES; left > 0; left -= buffer.limit()) {
      if (file.read(buffer.clear().limit((int) Math.min(left, BUFFER_BYTES))) < 0) {
        throw UnusableFileException.damaged();
      }
      checksum.update(buffer.flip());
    }
    var last = new DataInputStream(Channels.newInputStream(file.position(end)));
    if (last.readInt() != (int) checksum.getValue()) {
      throw UnusableFileException.damaged();
    }
    return new SnapshotFile(file, stamp);
  }

  /** Reads no further than the header, and so does not notice a torn end. */
  static Header headerOf(FileChannel file) throws IOException {
    return new SnapshotFile(file, Stamp.read(file)).header;
  }

  private SnapshotFile(FileChannel file, Stamp stamp) throws IOException {
    var body = Channels.newInputStream(file.position(Stamp.BYTES));
    this.stamp = stamp;
    this.in = new DataInputStream(new BufferedInputStream(body, BUFFER_BYTES));
    this.left = file.size() - Stamp.BYTES - Integer.BYTES;
    this.header = Header.decode(readBlock(MAX_HEADER_BYTES));
  }

  Stamp stamp() {
    return stamp;
  }

  Header header() {
    return header;
  }

  /** Gives each object's JSON, with the size that it had before it was trimmed. */
  void readObjects(ObjIntConsumer<byte[]> objects) throws IOException {
    for (long i = 0; i < header.objects(); i++) {
      int receivedSize = readSize();
      objects.accept(readBlock(MAX_OBJECT_BYTES), receivedSize);
    }
    if (left != 0) {
      throw UnusableFileException.damaged();
    }
  }

  private byte[] readBlock(int most) throws IOException {
    int length = readSize();
    if (length > Math.min(most, left)) {
      throw UnusableFileException.damaged();
    }
    byte[] block = new byte[length];
    in.readFully(block);
    left -= length;
    return block;
  }

  private int readSize() throws IOException {
    left -= Integer.BYTES;
    int size = left < 0 ? -1 : in.readInt();
    if (size < 0) {
      throw UnusableFileException.damaged();
    }
    return size;
  }
}
