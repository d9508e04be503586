package dev.kubeskim.transport;

import static dev.kubeskim.transport.ConnectionAccount.NEVER;
import static java.util.Objects.requireNonNullElse;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2ConnectionAdapter;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameListener;
import io.netty.handler.codec.http2.Http2FrameListenerDecorator;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Stream;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Counts what an HTTP/2 connection holds: frames that have not fully arrived, and each stream until
 * it has closed in both directions. A stream that there is no room for is refused.
 */
final class Http2Meter extends ChannelInboundHandlerAdapter {
  private final ConnectionAccount account;
  private final Http2ConnectionHandler codec;
  private final FrameScanner frames = FrameScanner.ofHttp2();

  /** The footprint of each active stream, by its id. */
  private final Map<Integer, Long> streams = new HashMap<>(2);

  /** The deadline of each stream that the client has yet to end. */
  private final Map<Integer, Future<?>> deadlines = new HashMap<>(2);

  private long unfinishedFrames;
  private long unfinishedFramesSince = NEVER;

  private Http2Meter(ConnectionAccount account, Http2ConnectionHandler codec) {
    this.account = account;
    this.codec = codec;
  }

  static boolean installIfHttp2(ChannelPipeline pipeline, ConnectionAccount account) {
    ChannelHandlerContext found = pipeline.context(Http2ConnectionHandler.class);
    if (found == null) {
      return false;
    }
    Http2ConnectionHandler codec = (Http2ConnectionHandler) found.handler();
    Http2Meter meter = new Http2Meter(account, codec);
    account.add(Footprint.HTTP2);
    codec.connection().addListener(meter.new Streams());
    // After an upgrade from HTTP/1.1, the first stream is there already.
    if (codec.connection().numActiveStreams() > 0) {
      meter.streams.put(Http2CodecUtil.HTTP_UPGRADE_STREAM_ID, 0L);
      account.addRequests(1);
    }
    pipeline.addBefore(found.name(), null, meter);
    account
        .channel()
        .closeFuture()
        .addListener(closed -> codec.encoder().lifecycleManager(new ClosedHttp2Lifecycle(codec)));
    return true;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) throws Http2Exception {
    if (message instanceof ByteBuf bytes) {
      frames.scan(bytes, this::frameEnds);
      long before = unfinishedFrames;
      long held = frames.unfinishedBytes();
      unfinishedFrames = Footprint.ofUnfinished(held, 0);
      account.resize(before, unfinishedFrames);
      if (held > 0 && unfinishedFramesSince == NEVER) {
        unfinishedFramesSince = account.now();
      }
    }
    ProtocolProbe.passOnIfOpen(context, message);
    account.setUnfinishedSince(unfinishedFramesSince);
    // A client may offer a table of any size, in which every ETag would then be kept.
    var responseHeaders = codec.encoder().configuration().headersConfiguration();
    if (responseHeaders.maxHeaderTableSize() > Http2CodecUtil.DEFAULT_HEADER_TABLE_SIZE) {
      responseHeaders.maxHeaderTableSize(Http2CodecUtil.DEFAULT_HEADER_TABLE_SIZE);
    }
  }

  private boolean frameEnds(int type, int flags) {
    if (type == Http2FrameTypes.PING || type == Http2FrameTypes.SETTINGS) {
      account.oweReply();
    }
    boolean ends =
        (type != Http2FrameTypes.HEADERS && type != Http2FrameTypes.CONTINUATION)
            || (flags & Http2Flags.END_HEADERS) != 0;
    unfinishedFramesSince = ends ? NEVER : unfinishedFramesSince;
    return ends;
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.fireChannelReadComplete();
    account.forgetRepliesIfSent();
  }

  /** Counts more for a stream until it closes. */
  void add(int stream, long more) {
    if (streams.computeIfPresent(stream, (id, before) -> before + more) != null) {
      account.add(more);
    }
  }

  private void reset(int stream) {
    ChannelHandlerContext context = account.channel().pipeline().context(codec);
    codec.resetStream(context, stream, Http2Error.CANCEL.code(), context.newPromise());
    codec.flush(context);
  }

  private void cancelDeadline(int stream) {
    Future<?> deadline = deadlines.remove(stream);
    if (deadline != null) {
      deadline.cancel(false);
    }
  }

  private void grow(int stream, long more) throws Http2Exception {
    Long before = streams.get(stream);
    if (before == null) {
      return;
    }
    if (!account.hasRoom(more, before + more)) {
      Http2Error error = before == 0 ? Http2Error.REFUSED_STREAM : Http2Error.ENHANCE_YOUR_CALM;
      // Vert.x cannot report a connection's failure while there is a stream that it has not seen.
      codec.connection().stream(stream).close();
      throw Http2Exception.streamError(stream, error, "no memory for this request");
    }
    add(stream, more);
  }

  private final class Streams extends Http2ConnectionAdapter {
    @Override
    public void onStreamActive(Http2Stream stream) {
      streams.put(stream.id(), 0L);
      account.addRequests(1);
      if (stream.state().remoteSideOpen()) {
        int id = stream.id();
        long millis = (long) Ticks.DEADLINE * Ticks.MILLIS;
        deadlines.put(
            id,
            account.channel().eventLoop().schedule(() -> reset(id), millis, TimeUnit.MILLISECONDS));
      }
      // Vert.x sets its listener when the client's settings arrive, which is before any stream.
      if (!(codec.decoder().frameListener() instanceof Requests)) {
        codec.decoder().frameListener(new Requests(codec.decoder().frameListener()));
      }
    }

    @Override
    public void onStreamClosed(Http2Stream stream) {
      cancelDeadline(stream.id());
      Long bytes = streams.remove(stream.id());
      if (bytes != null) {
        account.add(-bytes);
        account.addRequests(-1);
      }
    }
  }

  private final class Requests extends Http2FrameListenerDecorator {
    Requests(Http2FrameListener next) {
      super(next);
    }

    /** Netty's decoder passes every HEADERS frame to this one of the two methods. */
    @Override
    public void onHeadersRead(
        ChannelHandlerContext context,
        int stream,
        Http2Headers headers,
        int dependency,
        short weight,
        boolean exclusive,
        int padding,
        boolean last)
        throws Http2Exception {
      // Netty decodes what is left in its buffer when the socket closes.
      if (!account.channel().isOpen()) {
        codec.connection().stream(stream).close();
        return;
      }
      CharSequence url = requireNonNullElse(headers.path(), "");
      grow(stream, Footprint.STREAM + Footprint.ofRequest(url, headers.iterator()));
      if (last) {
        cancelDeadline(stream);
      }
      super.onHeadersRead(context, stream, headers, dependency, weight, exclusive, padding, last);
    }

    @Override
    public int onDataRead(
        ChannelHandlerContext context, int stream, ByteBuf data, int padding, boolean last)
        throws Http2Exception {
      grow(stream, Footprint.ofUnfinished(data.readableBytes(), 1));
      if (last) {
        cancelDeadline(stream);
      }
      return super.onDataRead(context, stream, data, padding, last);
    }
  }
}
