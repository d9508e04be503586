package dev.kubeskim.upstream;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.compression.JdkZlibDecoder;
import io.netty.handler.codec.compression.ZlibWrapper;
import java.io.IOException;

/** Unzips a body for another reader. The JDK's stream for that would wait for its bytes. */
final class Gunzip<T> implements BodyReader<T> {
  private final BodyReader<T> content;
  private final JdkZlibDecoder decoder = new JdkZlibDecoder(ZlibWrapper.GZIP, 0);
  private final EmbeddedChannel channel;

  /** The decoder goes on to the end of a chunk, whatever is thrown. */
  private boolean hasFailed;

  Gunzip(BodyReader<T> content) {
    this.content = content;
    this.channel =
        new EmbeddedChannel(
            decoder,
            new SimpleChannelInboundHandler<ByteBuf>() {
              @Override
              protected void channelRead0(ChannelHandlerContext unused, ByteBuf piece)
                  throws IOException {
                if (!hasFailed) {
                  hasFailed = true;
                  content.read(ByteBufUtil.getBytes(piece));
                  hasFailed = false;
                }
              }
            });
    channel.config().setAllocator(new UnpooledByteBufAllocator(false));
  }

  @Override
  public void read(byte[] chunk) throws IOException {
    try {
      channel.writeInbound(Unpooled.wrappedBuffer(chunk));
    } catch (DecoderException e) {
      throw new IOException("the reply is not valid gzip", e);
    }
  }

  @Override
  public T end() throws IOException {
    if (!decoder.isClosed()) {
      throw new IOException("the reply's gzip is cut short");
    }
    return content.end();
  }

  /** Frees the inflater, which is off the heap. */
  @Override
  public void close() {
    hasFailed = true;
    channel.pipeline().remove(decoder);
  }
}
