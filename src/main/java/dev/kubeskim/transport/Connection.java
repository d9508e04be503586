package dev.kubeskim.transport;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.impl.ConnectionBase;

/** What only the socket beneath a connection can do. Vert.x has no public way to the socket. */
record Connection(ChannelHandlerContext netty) {
  Connection(HttpConnection connection) {
    this(((ConnectionBase) connection).channelHandlerContext());
  }

  ConnectionAccount account() {
    return netty.channel().attr(ConnectionAccount.KEY).get();
  }

  /** Counts more for an HTTP/2 stream until it closes. */
  void addToStream(int stream, long bytes) {
    Http2Meter meter = netty.pipeline().get(Http2Meter.class);
    if (meter != null) {
      meter.add(stream, bytes);
    }
  }

  /** A piece of the body of the request that is being answered is no longer held. */
  void forgetBody(int stream, int length) {
    long bytes = Footprint.ofUnfinished(length, 1);
    Http1Meter meter = netty.pipeline().get(Http1Meter.class);
    if (meter != null) {
      meter.forget(bytes);
    } else {
      addToStream(stream, -bytes);
    }
  }

  /** Unlike Vert.x's one close handler, which Quarkus uses, any number of these can be added. */
  void onClose(Runnable action) {
    netty.channel().closeFuture().addListener(closed -> action.run());
  }

  /** Vert.x's own close would wait for unsent bytes, and the kernel would keep a long queue. */
  void closeNow() {
    if (account().hasLongQueue()) {
      resetOnClose(true);
    }
    netty.close();
  }

  /** TLS would announce an ordinary close. */
  void closeBeneathTls() {
    if (netty.channel().isOpen()) {
      netty.pipeline().firstContext().close();
    }
  }

  void resetOnClose(boolean reset) {
    if (netty.channel().isOpen()) {
      netty.channel().config().setOption(ChannelOption.SO_LINGER, reset ? 0 : -1);
    }
  }
}
