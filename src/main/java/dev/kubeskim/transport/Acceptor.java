package dev.kubeskim.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Paces a listening socket, whose messages are the sockets that it has accepted. Those that it does
 * not accept yet wait in the kernel's backlog, in order.
 *
 * <p>An event loop gets only a few new connections a turn. Given a whole crowd, it would spend
 * seconds of each turn on handshakes, the crowd's own access reviews would time out meanwhile, and
 * the retries would bring more handshakes.
 */
final class Acceptor extends ChannelInboundHandlerAdapter {
  static final int NEW_A_TURN = 4;

  private final Channel listener;
  private final Consumer<Channel> onAccept;
  private final BooleanSupplier hasRoom;

  /** The accepted sockets that have not had a turn yet. Only the listener's thread uses it. */
  private final Set<Channel> unserved = new HashSet<>();

  Acceptor(Channel listener, Consumer<Channel> onAccept, BooleanSupplier hasRoom) {
    this.listener = listener;
    this.onAccept = onAccept;
    this.hasRoom = hasRoom;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    Channel accepted = (Channel) message;
    accepted.pipeline().addLast(new FirstTurn());
    onAccept.accept(accepted);
    unserved.add(accepted);
    adjust();
    context.fireChannelRead(accepted);
  }

  /** Any thread may call this. */
  void resumeIfRoom() {
    if (!listener.config().isAutoRead()) {
      listener.eventLoop().execute(this::adjust);
    }
  }

  private void served(Channel accepted) {
    unserved.remove(accepted);
    adjust();
  }

  private void adjust() {
    // Netty closes a socket that it cannot register, and tells no handler or listener of that.
    unserved.removeIf(accepted -> !accepted.isOpen());
    listener.config().setAutoRead(unserved.size() < NEW_A_TURN && hasRoom.getAsBoolean());
  }

  /** It does not wait for the client to say anything, so a silent one holds nobody up. */
  private final class FirstTurn extends ChannelInboundHandlerAdapter {
    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      Channel accepted = context.channel();
      // Unlike a plain task, a scheduled one runs only after the loop has read its sockets again.
      context
          .executor()
          .schedule(() -> listener.eventLoop().execute(() -> served(accepted)), 0, NANOSECONDS);
      context.pipeline().remove(this);
    }
  }
}
