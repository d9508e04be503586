package dev.kubeskim.transport;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.RawUnixChannelOption;
import io.netty.util.AttributeKey;
import jakarta.inject.Singleton;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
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

  private static final AttributeKey<Boolean> HAD_LONG_WRITE =
      AttributeKey.valueOf("kube-skim.had-long-write");

  /** Where Linux's {@code tcp_info} has {@code tcpi_notsent_bytes}, which Netty's class lacks. */
  private static final int UNSENT_OFFSET = 144;

  private static final ChannelOption<ByteBuffer> TCP_INFO =
      new RawUnixChannelOption("TCP_INFO", 6, 11, UNSENT_OFFSET + Integer.BYTES);

  private final Semaphore places = new Semaphore(LONG_QUEUES);

  /** Only a socket's own event loop adds or removes it. */
  private final Set<Channel> lengthened = ConcurrentHashMap.newKeySet();

  static void configure(ServerBootstrap server, boolean domainSocket) {
    server.childOption(ChannelOption.SO_SNDBUF, SEND_BUFFER_BYTES);
    if (Epoll.isAvailable() && !domainSocket) {
      server.childOption(EpollChannelOption.TCP_NOTSENT_LOWAT, SHORT_QUEUE_BYTES);
    }
  }

  /**
   * Runs on the socket's loop before a long write, and says whether the queue is now long. For the
   * first it is not: a client that does not read does not come back for a second.
   */
  boolean tryLengthen(Channel socket) {
    if (!(socket instanceof EpollSocketChannel)
        || !socket.isOpen()
        || socket.attr(HAD_LONG_WRITE).getAndSet(true) == null) {
      return false;
    }
    if (!lengthened.contains(socket) && places.tryAcquire()) {
      lengthened.add(socket);
      socket.config().setOption(EpollChannelOption.TCP_NOTSENT_LOWAT, LONG_QUEUE_BYTES);
    }
    return lengthened.contains(socket);
  }

  /** Frees the places of sockets that have closed, or for which the kernel has sent everything. */
  public void shortenEmpty() {
    lengthened.forEach(socket -> socket.eventLoop().execute(() -> shortenIfEmpty(socket)));
  }

  private void shortenIfEmpty(Channel socket) {
    if (socket.isOpen()) {
      if (unsentBytes(socket) > 0) {
        return;
      }
      socket.config().setOption(EpollChannelOption.TCP_NOTSENT_LOWAT, SHORT_QUEUE_BYTES);
    }
    if (lengthened.remove(socket)) {
      places.release();
    }
  }

  private static int unsentBytes(Channel socket) {
    return socket.config().getOption(TCP_INFO).order(ByteOrder.nativeOrder()).getInt(UNSENT_OFFSET);
  }
}
