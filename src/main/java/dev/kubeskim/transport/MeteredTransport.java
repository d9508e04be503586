package dev.kubeskim.transport;

import dev.kubeskim.memory.BufferLimit;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.InternetProtocolFamily;
import io.quarkus.arc.Arc;
import io.vertx.core.datagram.DatagramSocketOptions;
import io.vertx.core.impl.VertxBuilder;
import io.vertx.core.impl.transports.JDKTransport;
import io.vertx.core.net.ClientOptionsBase;
import io.vertx.core.net.NetServerOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.spi.transport.Transport;
import java.util.concurrent.ThreadFactory;

/**
 * Vert.x's own transport, with every listening socket handing what it accepts to {@link
 * Connections}. Vert.x finds it as a service. No other hook comes before the TLS handshake and the
 * first request, or reaches the management port.
 */
public final class MeteredTransport implements Transport {
  /** A decoder that holds back one byte keeps the whole buffer that it came in. */
  private static final int READ_BYTES = 4096;

  /** How many reads of one connection come before the other connections have their turn. */
  private static final int READS_A_TURN = 2;

  private final Transport own = nativeOrJdk();

  private static Transport nativeOrJdk() {
    Transport found = VertxBuilder.nativeTransport();
    return found != null && found.isAvailable() ? found : JDKTransport.INSTANCE;
  }

  @Override
  public void configure(NetServerOptions options, boolean domainSocket, ServerBootstrap server) {
    SendQueues.configure(server, domainSocket);
    server.childOption(
        ChannelOption.RCVBUF_ALLOCATOR,
        new AdaptiveRecvByteBufAllocator(512, 2048, READ_BYTES).maxMessagesPerRead(READS_A_TURN));
    server.handler(Arc.container().instance(Connections.class).get().acceptor(options));
    own.configure(options, domainSocket, server);
  }

  @Override
  public void configure(ClientOptionsBase options, boolean domainSocket, Bootstrap client) {
    own.configure(options, domainSocket, client);
    // Vert.x would read a whole receive buffer at once, and applies these times only to servers.
    if (options.getReceiveBufferSize() > 0) {
      client.option(
          ChannelOption.RCVBUF_ALLOCATOR,
          new AdaptiveRecvByteBufAllocator(512, 2048, BufferLimit.CHUNK_BYTES));
    }
    if (Epoll.isAvailable() && options.getTcpKeepAliveIdleSeconds() > 0) {
      client.option(EpollChannelOption.TCP_KEEPIDLE, options.getTcpKeepAliveIdleSeconds());
      client.option(EpollChannelOption.TCP_KEEPCNT, options.getTcpKeepAliveCount());
      client.option(EpollChannelOption.TCP_KEEPINTVL, options.getTcpKeepAliveIntervalSeconds());
    }
  }

  @Override
  public void configure(DatagramChannel channel, DatagramSocketOptions options) {
    own.configure(channel, options);
  }

  @Override
  public boolean supportsDomainSockets() {
    return own.supportsDomainSockets();
  }

  @Override
  public java.net.SocketAddress convert(SocketAddress address) {
    return own.convert(address);
  }

  @Override
  public SocketAddress convert(java.net.SocketAddress address) {
    return own.convert(address);
  }

  @Override
  public EventLoopGroup eventLoopGroup(int type, int threads, ThreadFactory factory, int ioRatio) {
    return own.eventLoopGroup(type, threads, factory, ioRatio);
  }

  @Override
  public DatagramChannel datagramChannel() {
    return own.datagramChannel();
  }

  @Override
  public DatagramChannel datagramChannel(InternetProtocolFamily family) {
    return own.datagramChannel(family);
  }

  @Override
  public ChannelFactory<? extends Channel> channelFactory(boolean domainSocket) {
    return own.channelFactory(domainSocket);
  }

  @Override
  public ChannelFactory<? extends ServerChannel> serverChannelFactory(boolean domainSocket) {
    return own.serverChannelFactory(domainSocket);
  }
}
