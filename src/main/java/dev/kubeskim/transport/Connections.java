package dev.kubeskim.transport;

import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.ClientMemory.Use;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.quarkus.arc.Unremovable;
import io.vertx.core.net.NetServerOptions;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The connections to all ports, each counted from the moment that it is accepted. With no room for
 * another, none is accepted, and clients wait in the kernel's backlog.
 */
@Singleton
@Unremovable
public final class Connections {
  private final ClientMemory memory;
  private final Ticks ticks;
  private final Set<ConnectionAccount> open = ConcurrentHashMap.newKeySet();
  private final Set<Acceptor> acceptors = ConcurrentHashMap.newKeySet();

  Connections(ClientMemory memory, Ticks ticks) {
    this.memory = memory;
    this.ticks = ticks;
  }

  public int count() {
    return open.size();
  }

  /** What puts an {@link Acceptor} on a listening socket. */
  ChannelHandler acceptor(NetServerOptions options) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel listener) {
        Acceptor acceptor =
            new Acceptor(
                listener,
                accepted -> add(accepted, options),
                () -> memory.hasRoom(Use.CONNECTION, 0));
        listener.pipeline().addLast(acceptor);
        acceptors.add(acceptor);
        listener.closeFuture().addListener(closed -> acceptors.remove(acceptor));
      }
    };
  }

  void add(Channel channel, NetServerOptions options) {
    ConnectionAccount account = new ConnectionAccount(channel, memory, ticks);
    account.add(Footprint.SOCKET + (options.isSsl() ? Footprint.TLS : 0));
    channel.attr(ConnectionAccount.KEY).set(account);
    // The header of the PROXY protocol would put the meter out of step with the records.
    if (options.isSsl() && !options.isUseProxyProtocol()) {
      channel.pipeline().addLast(new TlsMeter(account));
    }
    channel.pipeline().addLast(new ProtocolProbe(account));
    open.add(account);
    channel.closeFuture().addListener(closed -> account.close(() -> open.remove(account)));
  }

  public void acceptIfRoom() {
    acceptors.forEach(Acceptor::resumeIfRoom);
  }

  public void cutOffUnfinished() {
    for (ConnectionAccount account : open) {
      if (account.isPastDeadline()) {
        account.channel().eventLoop().execute(account::cutOff);
      }
    }
  }

  /**
   * The costliest come first, so that as few as possible are shed. Until memory is very short the
   * cheapest are spared, up to a sixteenth of it: ordinary clients are idle between requests too.
   */
  public List<Laggard> laggards() {
    List<Map.Entry<ConnectionAccount, Long>> cheapestFirst =
        open.stream()
            .filter(ConnectionAccount::lags)
            .map(account -> Map.entry(account, account.bytes()))
            .sorted(Map.Entry.comparingByValue())
            .toList();
    long spared = memory.isVeryShort() ? 0 : memory.limit() / 16;
    List<Laggard> laggards = new ArrayList<>();
    for (Map.Entry<ConnectionAccount, Long> entry : cheapestFirst) {
      spared -= entry.getValue();
      if (spared < 0) {
        laggards.add(laggard(entry.getKey()));
      }
    }
    Collections.reverse(laggards);
    return laggards;
  }

  private static Laggard laggard(ConnectionAccount account) {
    return new Laggard(
        account.channel().eventLoop(),
        () -> {
          account.forgetRepliesIfSent();
          boolean lags = account.lags() && account.channel().isOpen();
          if (lags) {
            account.shed();
          }
          return lags;
        });
  }
}
