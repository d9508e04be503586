package dev.kubeskim.transport;

import static dev.kubeskim.transport.SendQueues.LONG_QUEUES;
import static dev.kubeskim.transport.SendQueues.LONG_QUEUE_BYTES;
import static dev.kubeskim.transport.SendQueues.LONG_WRITE_BYTES;
import static dev.kubeskim.transport.SendQueues.SHORT_QUEUE_BYTES;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.MemoryBudget;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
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
  private record Pair(Socket client, ConnectionAccount account) {
    Channel server() {
      return account.channel();
    }
  }

  private final Ticks ticks = new Ticks();
  private final ClientMemory memory = new ClientMemory(new MemoryBudget(64 << 20, 0));
  private final SendQueues queues = new SendQueues(ticks);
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
            channel.pipeline().addLast(new ChannelInboundHandlerAdapter());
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
  void aClientThatTakesNothingIsResetAtTheDeadlineAndASlowOneIsNot() throws Exception {
    Pair stalled = stall(connect());
    Pair slow = stall(connect());
    while (stalled.server().isOpen()) {
      assertThat(ticks.now()).isLessThan(3 * Ticks.DEADLINE);
      tick();
      assertThat(slow.client().getInputStream().readNBytes(200)).hasSize(200);
    }

    assertThat(ticks.now()).isGreaterThan(Ticks.DEADLINE);
    assertThat(slow.server().isOpen()).isTrue();
    assertIsReset(stalled);
  }

  @Test
  void aClientThatStillTakesItsLastAnswerIsNotIdle() throws Exception {
    Pair stalled = stall(connect());
    Pair reader = stall(connect());
    while (!stalled.account().lags()) {
      assertThat(ticks.now()).isLessThan(3 * Ticks.GRACE);
      reader.client().getInputStream().skipNBytes(8 << 10);
      tick();
    }

    assertThat(reader.account().lags()).isFalse();
  }

  @Test
  void anAbortLeavesNothingWithTheKernel() throws Exception {
    Pair aborted = stall(connect());
    aborted.server().attr(ConnectionAccount.KEY).set(aborted.account());
    loop.submit(new Connection(aborted.server().pipeline().firstContext())::closeNow)
        .get(1, MINUTES);

    assertIsReset(aborted);
  }

  @Test
  void aShedSocketLeavesNothingWithTheKernelAndFreesOnePlace() throws Exception {
    Pair shed = stallInEveryPlace().get(0);
    loop.submit(shed.account()::shed).get(1, MINUTES);

    assertIsReset(shed);
    stall(connect());
    assertThat(getsLongQueue(connect())).isFalse();
  }

  private static void assertIsReset(Pair pair) {
    assertThatThrownBy(() -> pair.client().getInputStream().readAllBytes())
        .hasMessage("Connection reset");
  }

  private void tick() throws Exception {
    ticks.advance();
    queues.tick();
    loop.submit(() -> {}).get(1, MINUTES);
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
    queues.tick();
    queues.tick();
    boolean isLong = loop.submit(() -> queues.tryLengthen(pair.account())).get(1, MINUTES);
    assertThat(queueBytes(pair)).isEqualTo(isLong ? LONG_QUEUE_BYTES : SHORT_QUEUE_BYTES);
    return isLong;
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
    return new Pair(client, new ConnectionAccount(accepted.poll(1, MINUTES), memory, ticks));
  }
}
