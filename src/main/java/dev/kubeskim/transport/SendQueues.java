package dev.kubeskim.transport;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.RawUnixChannelOption;
import jakarta.inject.Singleton;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/**
 * Limits what the kernel holds for clients. A socket's queue of unsent bytes is short, so that a
 * crowd which has stopped reading costs little. But a long write then takes many system calls, and
 * about half as much CPU again. So a few sockets at a time may have a long queue.
 */
@Singleton
public final class SendQueues {
  public static final int LONG_WRITE_BYTES = 128 << 10;

  /** Linux doubles it. This much may be in flight, which is 5 MB/s at a round trip of 100 ms. */
  private static final int SEND_BUFFER_BYTES = 256 << 10;

  static final long SHORT_QUEUE_BYTES = 32 << 10;

  static final long LONG_QUEUE_BYTES = 2L * SEND_BUFFER_BYTES;
  static final int LONG_QUEUES = 16;

  private static final int IPPROTO_TCP = 6;
  private static final int TCP_INFO = 11;

  /** Where Linux's {@code tcp_info} has {@code tcpi_notsent_bytes}, which Netty's class lacks. */
  private static final int UNSENT_OFFSET = 144;

  private static final ChannelOption<ByteBuffer> INFO =
      new RawUnixChannelOption("TCP_INFO", IPPROTO_TCP, TCP_INFO, UNSENT_OFFSET + Integer.BYTES);

  private final Ticks ticks;
  private final Semaphore places = new Semaphore(LONG_QUEUES);

  /** What each long queue last held. Only a socket's own event loop changes its entry. */
  private final Map<ConnectionAccount, Integer> lengthened = new ConcurrentHashMap<>();

  SendQueues(Ticks ticks) {
    this.ticks = ticks;
  }

  static void configure(ServerBootstrap server, boolean domainSocket) {
    server.childOption(ChannelOption.SO_SNDBUF, SEND_BUFFER_BYTES);
    if (Epoll.isAvailable() && !domainSocket) {
      server.childOption(EpollChannelOption.TCP_NOTSENT_LOWAT, SHORT_QUEUE_BYTES);
    }
  }

  /** Runs on the socket's loop, and says whether its queue is now long. */
  boolean tryLengthen(ConnectionAccount account) {
    Channel socket = account.channel();
    if (!account.hasLongQueue()
        && socket instanceof EpollSocketChannel
        && socket.isOpen()
        && places.tryAcquire()) {
      lengthened.put(account, 0);
      account.noteQueueMoved();
      setLong(account, true);
    }
    return account.hasLongQueue();
  }

  /**
   * Frees the places of sockets that have closed, or for which the kernel has sent everything. A
   * long queue may hold a whole answer with no write waiting, so it has a deadline of its own.
   */
  public void tick() {
    lengthened
        .keySet()
        .forEach(account -> account.channel().eventLoop().execute(() -> check(account)));
  }

  int longQueues() {
    return lengthened.size();
  }

  private void check(ConnectionAccount account) {
    Integer last = lengthened.get(account);
    if (last == null) {
      return;
    }
    int unsent = account.channel().isOpen() ? unsentBytes(account.channel()) : 0;
    if (unsent == 0) {
      lengthened.remove(account);
      places.release();
      setLong(account, false);
    } else if (unsent != last) {
      lengthened.put(account, unsent);
      account.noteQueueMoved();
    } else if (ticks.havePassed(Ticks.DEADLINE, account.stillSince(0))) {
      account.cutOff();
    }
  }

  private static void setLong(ConnectionAccount account, boolean isLong) {
    account.setLongQueue(isLong);
    if (account.channel().isOpen()) {
      long bytes = isLong ? LONG_QUEUE_BYTES : SHORT_QUEUE_BYTES;
      account.channel().config().setOption(EpollChannelOption.TCP_NOTSENT_LOWAT, bytes);
    }
  }

  private static int unsentBytes(Channel socket) {
    return socket.config().getOption(INFO).order(ByteOrder.nativeOrder()).getInt(UNSENT_OFFSET);
  }
}
