package dev.kubeskim.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kubeskim.memory.ClientMemory;
import dev.kubeskim.memory.MemoryBudget;
import dev.kubeskim.memory.Reservation;
import dev.kubeskim.testbed.Crowd;
import dev.kubeskim.testbed.Frames;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.vertx.core.net.NetServerOptions;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The meters, around Netty's own codecs and on a clock that the test moves. */
class MetersTest {
  private static final String GET = Crowd.get("/a");
  private static final String WITH_BODY = Crowd.get("/a", "Content-Length: 6") + "a\n\nb\nc";
  private static final String IN_CHUNKS =
      Crowd.get("/a", "Transfer-Encoding: chunked") + "2\r\nab\r\n0\r\n\r\n";

  private final ClientMemory memory =
      new ClientMemory(new MemoryBudget(MemoryBudget.BASE + (2 << 20), 0));
  private final Ticks ticks = new Ticks();
  private final Connections connections = new Connections(memory, ticks);
  private final EmbeddedChannel channel = new EmbeddedChannel();

  @AfterEach
  void aClosedConnectionHoldsNothing() {
    channel.attr(ConnectionAccount.KEY).get().cutOff();
    channel.finishAndReleaseAll();
    channel.runPendingTasks();
    assertThat(memory.used()).isZero();
    assertThat(connections.count()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void wholeRequestsLeaveNothingUnfinishedHoweverTheyAreCutUp(int seed) {
    Random random = new Random(seed);
    http1();
    StringBuilder requests = new StringBuilder();
    for (int i = 0; i < 20; i++) {
      requests.append(new String[] {GET, WITH_BODY, IN_CHUNKS, "\r\n" + GET}[random.nextInt(4)]);
    }

    sendInPieces(requests.toString().getBytes(ISO_8859_1), random);

    assertThat(memory.used()).isGreaterThan(20L * Footprint.REQUEST);
    for (int i = 0; i < 20; i++) {
      respond();
    }
    assertThat(memory.used()).isLessThan(Footprint.SOCKET + 100);
    assertThat(survivesTheDeadline()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "G",
        "GET / HTTP/1.1\r\nHost: a\r\n",
        "GET / HTTP/1.1\r\nContent-Length: 2\r\n\r\na"
      })
  void anUnfinishedFirstRequestHasADeadline(String text) {
    http1();
    send(text);

    assertThat(survivesTheDeadline()).isFalse();
  }

  @Test
  void aLaterRequestIsTimedFromItsFirstByteAndMoreBytesGainNothing() {
    http1();
    send(GET);
    respond();
    assertThat(survivesTheDeadline()).isTrue();
    send("GET /");

    pass(Ticks.DEADLINE);
    assertThat(channel.isOpen()).isTrue();
    send("more");
    pass(1);

    assertThat(channel.isOpen()).isFalse();
  }

  @Test
  void aHeadThatThereIsNoRoomForNeverReachesTheDecoder() {
    http1();

    send(Crowd.get("/a", "a:\r\n".repeat(10_000) + "b:"), 4096);

    assertThat(channel.isOpen()).isFalse();
    assertThat(channel.inboundMessages()).isEmpty();
  }

  @Test
  void aConnectionLagsOnlyWhileItIsTheClientThatIsWaitedFor() {
    http1();
    Reservation others = memory.reserve(memory.limit() / 10 * 9);
    send(GET);
    channel.attr(ConnectionAccount.KEY).get().addExchanges(1);
    pass(Ticks.GRACE + 1);
    assertThat(connections.laggards()).isEmpty();

    send(GET);
    pass(Ticks.GRACE);
    assertThat(connections.laggards()).isEmpty();
    pass(1);

    assertThat(connections.laggards()).hasSize(1);
    others.release();
  }

  @Test
  void watchesAloneNeverGetAnIdleConnectionShed() {
    http1();
    send(GET);
    respond();
    pass(Ticks.GRACE + 1);
    Reservation watches = memory.reserve(memory.limit() / 16 * 13);

    assertThat(memory.isShort()).isTrue();
    assertThat(connections.laggards()).isEmpty();
    watches.release();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void wholeFramesLeaveNothingUnfinishedHoweverTheyAreCutUp(int seed) {
    http2();

    sendInPieces(Frames.start().gets(10, "/a").pings(3).gets(10, "/b").bytes(), new Random(seed));

    assertThat(memory.used()).isBetween(20L * Footprint.REQUEST, 60L * Footprint.REQUEST);
    assertThat(survivesTheDeadline()).isTrue();
  }

  @Test
  void anUnendedStreamHasADeadlineOfItsOwn() {
    http2();
    channel.writeInbound(
        Unpooled.wrappedBuffer(Frames.start().unendedGets(1, "/a").gets(1, "/b").bytes()));
    Http2Connection streams = channel.pipeline().get(Http2ConnectionHandler.class).connection();
    assertThat(streams.numActiveStreams()).isEqualTo(2);

    channel.advanceTimeBy(31, TimeUnit.SECONDS);

    assertThat(survivesTheDeadline()).isTrue();
    assertThat(streams.numActiveStreams()).isOne();
    assertThat(streams.stream(3)).isNotNull();
  }

  @Test
  void unfinishedHeadersHaveADeadline() {
    http2();
    channel.writeInbound(Unpooled.wrappedBuffer(Frames.start().unfinishedHeaders("/a").bytes()));

    assertThat(survivesTheDeadline()).isFalse();
  }

  @Test
  void streamsThatThereIsNoRoomForAreRefusedAndTheOthersGoOn() {
    http2();
    channel.writeInbound(Unpooled.wrappedBuffer(Frames.start().gets(400, "/a").bytes()));

    assertThat(memory.used()).isBetween(memory.limit() - 10_000, memory.limit());
    assertThat(channel.isOpen()).isTrue();
  }

  private void http1() {
    accept(new HttpRequestDecoder(1 << 18, 1 << 18, 8192), new HttpResponseEncoder());
  }

  private void http2() {
    accept(
        new Http2ConnectionHandlerBuilder()
            .server(true)
            .frameListener(new Http2FrameAdapter())
            .build());
  }

  private void accept(ChannelHandler... codec) {
    connections.add(channel, new NetServerOptions());
    channel.pipeline().addLast(codec);
  }

  private void send(String text) {
    send(text, text.length());
  }

  private void send(String text, int piece) {
    for (int at = 0; at < text.length() && channel.isOpen(); at += piece) {
      channel.writeInbound(
          Unpooled.copiedBuffer(
              text.substring(at, Math.min(text.length(), at + piece)), ISO_8859_1));
    }
  }

  private void sendInPieces(byte[] bytes, Random random) {
    for (int at = 0; at < bytes.length; ) {
      int end = Math.min(bytes.length, at + 1 + random.nextInt(1 << random.nextInt(8)));
      channel.writeInbound(Unpooled.wrappedBuffer(Arrays.copyOfRange(bytes, at, end)));
      at = end;
    }
  }

  private void respond() {
    channel.writeOutbound(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK));
  }

  private boolean survivesTheDeadline() {
    pass(Ticks.DEADLINE + 1);
    return channel.isOpen();
  }

  private void pass(int count) {
    for (int i = 0; i < count; i++) {
      ticks.advance();
    }
    connections.cutOffUnfinished();
    channel.runPendingTasks();
  }
}
