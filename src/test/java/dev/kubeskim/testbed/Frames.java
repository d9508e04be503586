package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2Headers;
import java.nio.ByteBuffer;

/** What an HTTP/2 client sends, from its preface on, with no regard for the replies. */
public final class Frames {
  private static final int MAX_PAYLOAD = 16 << 10;

  private final ByteBuf out = Unpooled.buffer();
  private final DefaultHttp2HeadersEncoder hpack = new DefaultHttp2HeadersEncoder();
  private int stream = -1;

  private Frames(int window) {
    out.writeCharSequence("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", ISO_8859_1);
    byte[] initialWindow = ByteBuffer.allocate(6).putShort((short) 4).putInt(window).array();
    frame(Http2FrameTypes.SETTINGS, 0, 0, initialWindow);
  }

  public static Frames start() {
    return new Frames(65_535);
  }

  /** A client that allows no byte of any body. */
  public static Frames withNoWindow() {
    return new Frames(0);
  }

  public Frames gets(int count, String target) {
    for (int i = 0; i < count; i++) {
      headers(target, Http2Flags.END_STREAM, Http2Flags.END_HEADERS);
    }
    return this;
  }

  /** Requests whose bodies never come. */
  public Frames unendedGets(int count, String target) {
    for (int i = 0; i < count; i++) {
      headers(target, 0, Http2Flags.END_HEADERS);
    }
    return this;
  }

  /** A request whose headers never end. */
  public Frames unfinishedHeaders(String target) {
    headers(target, 0, 0);
    return this;
  }

  public Frames pings(int count) {
    for (int i = 0; i < count; i++) {
      frame(Http2FrameTypes.PING, 0, 0, new byte[8]);
    }
    return this;
  }

  private void headers(String target, int firstFlags, int lastFlags) {
    stream += 2;
    Http2Headers headers =
        new DefaultHttp2Headers().method("GET").scheme("http").authority("localhost").path(target);
    ByteBuf block = Unpooled.buffer();
    Unchecked.run(() -> hpack.encodeHeaders(stream, headers, block));
    for (boolean first = true; block.isReadable(); first = false) {
      byte[] part =
          ByteBufUtil.getBytes(block.readSlice(Math.min(MAX_PAYLOAD, block.readableBytes())));
      int flags = (first ? firstFlags : 0) | (block.isReadable() ? 0 : lastFlags);
      frame(first ? Http2FrameTypes.HEADERS : Http2FrameTypes.CONTINUATION, flags, stream, part);
    }
  }

  private void frame(int type, int flags, int id, byte[] payload) {
    out.writeMedium(payload.length).writeByte(type).writeByte(flags).writeInt(id);
    out.writeBytes(payload);
  }

  public byte[] bytes() {
    return ByteBufUtil.getBytes(out);
  }
}
