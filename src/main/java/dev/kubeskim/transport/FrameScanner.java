package dev.kubeskim.transport;

import io.netty.buffer.ByteBuf;

/**
 * Follows a stream of frames, each a header with a length and then that many bytes. It tells how
 * much a decoder must be holding back, which Netty's decoders do not.
 */
final class FrameScanner {
  /** Is told of each whole frame. */
  interface Listener {
    /** Says false if the frame is only a part of something that later frames complete. */
    boolean ends(int type, int flags);
  }

  private static final int HTTP2_PREFACE_BYTES = 24;

  private final int headerBytes;
  private final int lengthFrom;
  private final int lengthTo;

  /** The header's first eight bytes, which have all that is needed. */
  private long header;

  private int headerRead;
  private int payloadLeft;
  private long unfinishedBytes;

  private FrameScanner(int headerBytes, int lengthFrom, int lengthTo) {
    this.headerBytes = headerBytes;
    this.lengthFrom = lengthFrom;
    this.lengthTo = lengthTo;
  }

  static FrameScanner ofTls() {
    return new FrameScanner(5, 3, 5);
  }

  /** The client's preface passes for the payload of a first frame, of type 0. */
  static FrameScanner ofHttp2() {
    FrameScanner scanner = new FrameScanner(9, 0, 3);
    scanner.headerRead = scanner.headerBytes;
    scanner.payloadLeft = HTTP2_PREFACE_BYTES;
    return scanner;
  }

  long unfinishedBytes() {
    return unfinishedBytes;
  }

  /** Looks at the next bytes of the stream, and leaves them unread. */
  void scan(ByteBuf bytes, Listener listener) {
    for (int at = bytes.readerIndex(); at < bytes.writerIndex(); ) {
      int taken = 1;
      if (headerRead == headerBytes) {
        taken = Math.min(payloadLeft, bytes.writerIndex() - at);
        payloadLeft -= taken;
      } else {
        header |= headerRead < 8 ? (long) bytes.getUnsignedByte(at) << (56 - 8 * headerRead) : 0;
        headerRead++;
        payloadLeft = field(lengthFrom, lengthTo);
      }
      at += taken;
      unfinishedBytes += taken;
      if (headerRead == headerBytes && payloadLeft == 0) {
        unfinishedBytes = listener.ends(field(3, 4), field(4, 5)) ? 0 : unfinishedBytes;
        header = 0;
        headerRead = 0;
      }
    }
  }

  private int field(int from, int to) {
    return (int) ((header << (8 * from)) >>> (64 - 8 * (to - from)));
  }
}
