package dev.kubeskim.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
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
