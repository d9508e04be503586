package dev.kubeskim.transport;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;

/**
 * Puts the right meter before a connection's HTTP decoder, ahead of the first byte. Vert.x appends
 * the decoder only once it knows the protocol, so until then this keeps to the pipeline's end.
 */
final class ProtocolProbe extends ChannelInboundHandlerAdapter {
  private final ConnectionAccount account;

  ProtocolProbe(ConnectionAccount account) {
    this.account = account;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ChannelPipeline pipeline = context.pipeline();
    boolean metered =
        Http2Meter.installIfHttp2(pipeline, account)
            || Http1Meter.installIfHttp1(pipeline, account);
    if (!metered) {
      if (equals(pipeline.last())) {
        context.fireChannelRead(message);
        return;
      }
      pipeline.addLast(new ProtocolProbe(account));
    }
    context.fireChannelRead(message);
    if (!context.isRemoved()) {
      pipeline.remove(this);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    closeIfReset(context, cause);
  }

  /** A reset is routine, but before a first request Vert.x leaves it to Netty, which warns. */
  static void closeIfReset(ChannelHandlerContext context, Throwable cause) {
    if (cause instanceof IOException) {
      context.close();
    } else {
      context.fireExceptionCaught(cause);
    }
  }

  /** What a meter has had no room for must not reach the handlers after it. */
  static void passOnIfOpen(ChannelHandlerContext context, Object message) {
    if (context.channel().isOpen()) {
      context.fireChannelRead(message);
    } else {
      ReferenceCountUtil.release(message);
    }
  }
}
