package dev.kubeskim.transport;

import static dev.kubeskim.transport.SendQueues.LONG_QUEUES;
import static dev.kubeskim.transport.SendQueues.LONG_QUEUE_BYTES;
import static dev.kubeskim.transport.SendQueues.LONG_WRITE_BYTES;
import static dev.kubeskim.transport.SendQueues.SHORT_QUEUE_BYTES;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollServerSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** Which sockets the kernel may hold much for, with real sockets. */
@EnabledIf("io.netty.channel.epoll.Epoll#isAvailable")
class SendQueuesTest {
  private record Pair(Socket client, Channel server) {}

  private final SendQueues queues = new SendQueues();
  private final EventLoopGroup loop = new EpollEventLoopGroup(1);
  private final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();
  private final List<Socket> clients = new ArrayList<>();
  private SocketAddress address;

  @BeforeEach
  void listen() throws InterruptedException {
    ServerBootstrap server =
        new ServerBootstrap().group(loop).channel(EpollServerSocketChannel.class);
    SendQueues.configure(server, false);
    server.childHandler(
        new ChannelInitializer<>() {
          @Override
          protected void initChannel(Channel channel) {
            accepted.add(channel);
          }
        });
    address = server.bind(InetAddress.getLoopbackAddress(), 0).sync().channel().localAddress();
  }

  @AfterEach
  void close() throws IOException {
    for (Socket client : clients) {
      client.close();
    }
    loop.shutdownGracefully(0, 1, MINUTES).syncUninterruptibly();
  }

  @Test
  void onlyASecondLongWriteGetsALongQueue() throws Exception {
    Pair pair = connect();

    assertThat(announce(pair)).isFalse();
    assertThat(queueBytes(pair)).isEqualTo(SHORT_QUEUE_BYTES);

    assertThat(announce(pair)).isTrue();
    assertThat(queueBytes(pair)).isEqualTo(LONG_QUEUE_BYTES);
  }

  @Test
  void aStalledClientKeepsItsPlaceUntilItHasRead() throws Exception {
    List<Pair> stalled = stallInEveryPlace();
    Pair late = connect();
    assertThat(getsLongQueue(late)).isFalse();

    Pair reader = stalled.get(0);
    assertThat(reader.client().getInputStream().readNBytes(LONG_WRITE_BYTES))
        .hasSize(LONG_WRITE_BYTES);

    assertThat(getsLongQueue(late)).isTrue();
    assertThat(queueBytes(reader)).isEqualTo(SHORT_QUEUE_BYTES);
  }

  @Test
  void aClosedSocketFreesOnePlace() throws Exception {
    stallInEveryPlace().get(0).server().close().sync();

    stall(connect());

    assertThat(getsLongQueue(connect())).isFalse();
  }

  private List<Pair> stallInEveryPlace() throws Exception {
    List<Pair> stalled = new ArrayList<>();
    while (stalled.size() < LONG_QUEUES) {
      stalled.add(stall(connect()));
    }
    return stalled;
  }

  /** Leaves a long write with the kernel, which a short queue would not have taken. */
  private Pair stall(Pair pair) throws Exception {
    assertThat(getsLongQueue(pair)).isTrue();
    pair.server().writeAndFlush(Unpooled.wrappedBuffer(new byte[LONG_WRITE_BYTES])).get(1, MINUTES);
    return pair;
  }

  private boolean getsLongQueue(Pair pair) throws Exception {
    // Twice, as when the loop is late: a place must still be freed only once.
    queues.shortenEmpty();
    queues.shortenEmpty();
    announce(pair);
    boolean isLong = announce(pair);
    assertThat(queueBytes(pair)).isEqualTo(isLong ? LONG_QUEUE_BYTES : SHORT_QUEUE_BYTES);
    return isLong;
  }

  private boolean announce(Pair pair) throws Exception {
    return loop.submit(() -> queues.tryLengthen(pair.server())).get(1, MINUTES);
  }

  private static long queueBytes(Pair pair) {
    return pair.server().config().getOption(EpollChannelOption.TCP_NOTSENT_LOWAT);
  }

  private Pair connect() throws IOException, InterruptedException {
    Socket client = new Socket();
    clients.add(client);
    client.setReceiveBufferSize(8 << 10);
    client.setSoTimeout(60_000);
    client.connect(address);
    return new Pair(client, accepted.poll(1, MINUTES));
  }
}
