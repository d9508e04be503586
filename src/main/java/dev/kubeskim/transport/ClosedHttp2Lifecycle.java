package dev.kubeskim.transport;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http2.Http2LifecycleManager;
import io.netty.handler.codec.http2.Http2Stream;

/**
 * Stands in for an HTTP/2 connection's lifecycle once its socket has closed, and ignores errors.
 * Every unsent frame then fails, and Vert.x would tell every stream of each failure. With thousands
 * of both, that stops the event loop for seconds. The streams are closed all the same.
 */
record ClosedHttp2Lifecycle(Http2LifecycleManager codec) implements Http2LifecycleManager {
  @Override
  public void onError(ChannelHandlerContext context, boolean outbound, Throwable cause) {}

  @Override
  public void closeStreamLocal(Http2Stream stream, ChannelFuture future) {
    codec.closeStreamLocal(stream, future);
  }

  @Override
  public void closeStreamRemote(Http2Stream stream, ChannelFuture future) {
    codec.closeStreamRemote(stream, future);
  }

  @Override
  public void closeStream(Http2Stream stream, ChannelFuture future) {
    codec.closeStream(stream, future);
  }

  @Override
  public ChannelFuture resetStream(
      ChannelHandlerContext context, int stream, long code, ChannelPromise promise) {
    return promise.setSuccess();
  }

  @Override
  public ChannelFuture goAway(
      ChannelHandlerContext context, int last, long code, ByteBuf debug, ChannelPromise promise) {
    return codec.goAway(context, last, code, debug, promise);
  }
}
