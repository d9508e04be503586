package dev.kubeskim.transport;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** When a listening socket leaves new connections in the kernel's backlog. */
class AcceptorTest {
  private final List<Channel> accepted = new ArrayList<>();
  private final AtomicBoolean hasRoom = new AtomicBoolean(true);
  private final EmbeddedChannel listener = new EmbeddedChannel();
  private final Acceptor acceptor = new Acceptor(listener, accepted::add, hasRoom::get);

  AcceptorTest() {
    listener.pipeline().addLast(acceptor);
  }

  @Test
  void aFewConnectionsThatHaveNotHadATurnPauseItUntilOneHas() {
    acceptWhileItWill();
    assertThat(accepted).hasSize(Acceptor.NEW_A_TURN);
    acceptor.resumeIfRoom();
    assertThat(isAccepting()).isFalse();

    giveATurn(accepted.get(0));
    acceptWhileItWill();

    assertThat(accepted).hasSize(Acceptor.NEW_A_TURN + 1);
  }

  @Test
  void withNoRoomItStaysPausedUntilThereIs() {
    hasRoom.set(false);
    acceptWhileItWill();
    accepted.forEach(AcceptorTest::giveATurn);
    acceptor.resumeIfRoom();
    assertThat(isAccepting()).isFalse();
    assertThat(accepted).hasSize(1);

    hasRoom.set(true);
    acceptor.resumeIfRoom();

    assertThat(isAccepting()).isTrue();
  }

  @Test
  void aConnectionThatIsClosedBeforeItHasAnEventLoopGivesUpItsPlace() {
    for (int i = 0; i < Acceptor.NEW_A_TURN; i++) {
      listener.writeInbound(new NioSocketChannel());
    }
    assertThat(isAccepting()).isFalse();

    accepted.forEach(connection -> connection.unsafe().closeForcibly());
    acceptor.resumeIfRoom();

    assertThat(isAccepting()).isTrue();
  }

  @Test
  void aConnectionsTurnComesOnlyAfterItsLoopHasReadIt() throws Exception {
    int crowd = 5 * Acceptor.NEW_A_TURN;
    AtomicInteger unread = new AtomicInteger();
    BlockingQueue<Integer> unreadAtEachRead = new LinkedBlockingQueue<>();
    EventLoopGroup loops = new NioEventLoopGroup(2);
    List<Socket> clients = new ArrayList<>();
    try {
      Channel server =
          new ServerBootstrap()
              .group(loops.next(), loops.next())
              .channel(NioServerSocketChannel.class)
              .option(ChannelOption.AUTO_READ, false)
              .childHandler(new Reader(() -> unreadAtEachRead.add(unread.getAndDecrement())))
              .bind(InetAddress.getLoopbackAddress(), 0)
              .sync()
              .channel();
      // As with epoll, which hands on each socket before it accepts the next.
      server
          .config()
          .setRecvByteBufAllocator(new ServerChannelRecvByteBufAllocator().maxMessagesPerRead(1));
      Acceptor real = new Acceptor(server, connection -> unread.incrementAndGet(), () -> true);
      server.pipeline().addFirst(real);
      InetSocketAddress address = (InetSocketAddress) server.localAddress();
      for (int i = 0; i < crowd; i++) {
        clients.add(new Socket(address.getAddress(), address.getPort()));
        clients.get(i).getOutputStream().write(0);
      }

      real.resumeIfRoom();

      // Netty skips one look at its sockets if a task arrives just as it is about to sleep.
      for (int i = 0; i < crowd; i++) {
        assertThat(unreadAtEachRead.poll(1, MINUTES)).isBetween(1, 2 * Acceptor.NEW_A_TURN);
      }
    } finally {
      for (Socket client : clients) {
        client.close();
      }
      loops.shutdownGracefully(0, 1, MINUTES).sync();
    }
  }

  @ChannelHandler.Sharable
  private static final class Reader extends SimpleChannelInboundHandler<ByteBuf> {
    private final Runnable onRead;

    Reader(Runnable onRead) {
      this.onRead = onRead;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      onRead.run();
    }
  }

  private void acceptWhileItWill() {
    while (isAccepting() && accepted.size() < 100) {
      listener.writeInbound(new EmbeddedChannel());
    }
  }

  private boolean isAccepting() {
    listener.runPendingTasks();
    return listener.config().isAutoRead();
  }

  private static void giveATurn(Channel connection) {
    ((EmbeddedChannel) connection).runPendingTasks();
  }
}
