package dev.kubeskim.transport;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;

/** Counts the bytes of a TLS record that has not fully arrived. */
final class TlsMeter extends ChannelInboundHandlerAdapter {
  private final ConnectionAccount account;
  private final FrameScanner records = FrameScanner.ofTls();
  private long unfinished;

  TlsMeter(ConnectionAccount account) {
    this.account = account;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof ByteBuf bytes) {
      records.scan(bytes, (type, flags) -> true);
      long before = unfinished;
      unfinished = Footprint.ofUnfinished(records.unfinishedBytes(), 0);
      account.resize(before, unfinished);
    }
    ProtocolProbe.passOnIfOpen(context, message);
  }
}
