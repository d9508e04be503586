package dev.kubeskim.transport;

import static dev.kubeskim.transport.ConnectionAccount.NEVER;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.handler.codec.http2.Http2CodecUtil;
import java.util.ArrayDeque;

/**
 * Counts what an HTTP/1 connection holds. Each request counts from its first byte until the socket
 * has taken its response. This handler follows the codec, and {@link Undecoded} goes before it.
 */
final class Http1Meter extends ChannelDuplexHandler {
  private final ConnectionAccount account;
  private final Undecoded undecoded = new Undecoded();

  /** The footprints of the requests whose responses have not ended, oldest first. */
  private final ArrayDeque<Long> unanswered = new ArrayDeque<>(1);

  /** What is counted for bodies. It matters only if the first request upgrades to HTTP/2. */
  private long bodyBytes;

  private boolean inBody;
  private boolean switchedProtocols;

  private Http1Meter(ConnectionAccount account) {
    this.account = account;
  }

  static boolean installIfHttp1(ChannelPipeline pipeline, ConnectionAccount account) {
    ChannelHandlerContext decoder = pipeline.context(HttpRequestDecoder.class);
    if (decoder == null) {
      return false;
    }
    Http1Meter meter = new Http1Meter(account);
    pipeline.addBefore(decoder.name(), null, meter.undecoded);
    pipeline.addAfter(pipeline.context(HttpResponseEncoder.class).name(), null, meter);
    return true;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof HttpRequest request) {
      long bytes = Footprint.ofRequest(request.uri(), request.headers().iteratorCharSequence());
      account.resize(0, bytes);
      account.addRequests(1);
      unanswered.add(bytes);
      inBody = true;
    }
    if (message instanceof HttpContent content) {
      readBody(content.content().readableBytes());
      if (content instanceof LastHttpContent) {
        finished();
      }
    } else if (message instanceof WebSocketFrame frame) {
      int length = frame.content().readableBytes();
      undecoded.forget(length + (length < 126 ? 6 : length < 65536 ? 8 : 14));
      finished();
      if (frame instanceof PingWebSocketFrame) {
        account.oweReply();
      }
    }
    ProtocolProbe.passOnIfOpen(context, message);
  }

  /** A body is kept until it is passed on, and is discarded once its request has been answered. */
  private void readBody(int length) {
    undecoded.forget(length);
    if (length > 0 && !unanswered.isEmpty()) {
      long before = unanswered.removeLast();
      long after = before + Footprint.ofUnfinished(length, 1);
      unanswered.add(after);
      bodyBytes += after - before;
      account.resize(before, after);
    }
  }

  /** Counts less for the request that is being answered. */
  void forget(long bytes) {
    if (!unanswered.isEmpty()) {
      unanswered.addFirst(unanswered.removeFirst() - bytes);
      bodyBytes -= bytes;
      account.add(-bytes);
    }
  }

  private void finished() {
    inBody = false;
    account.setUnfinishedSince(NEVER);
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    if (message instanceof HttpResponse response
        && response.status().codeClass() == HttpStatusClass.INFORMATIONAL) {
      if (response.status().equals(HttpResponseStatus.SWITCHING_PROTOCOLS)) {
        switchedProtocols = true;
        account.add(Footprint.UPGRADE);
      }
    } else if (message instanceof LastHttpContent last && !unanswered.isEmpty()) {
      // Bodies off the heap are SocketWriter's, which counts them itself.
      int body = last.content().isDirect() ? 0 : last.content().readableBytes();
      account.add(body);
      long bytes = unanswered.remove() + body;
      context.write(message, promise.unvoid()).addListener(taken -> answered(bytes));
      // Requests that were let in cheaply must not pile up responses without limit.
      if (body > 0 && account.requests() > 1 && !account.hasRoom(1, 0)) {
        account.cutOffForRoom();
      }
      return;
    }
    context.write(message, promise);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    ProtocolProbe.closeIfReset(context, cause);
  }

  private void answered(long bytes) {
    account.add(-bytes);
    account.addRequests(-1);
  }

  /** Sees the bytes before the decoder does, which holds a request's head until a blank line. */
  private final class Undecoded extends ChannelInboundHandlerAdapter {
    private long bytes;
    private long lines;
    private long lineBytes;

    /** The decoder copies each line to a buffer, which never shrinks. */
    private long longestLine;

    private long counted;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof ByteBuf read) {
        scan(read);
        count();
      }
      ProtocolProbe.passOnIfOpen(context, message);
      if (!context.isRemoved()) {
        count();
        if (account.unfinishedSince() == NEVER && (inBody || bytes > 0)) {
          account.setUnfinishedSince(account.now());
        }
      }
    }

    private void scan(ByteBuf read) {
      int end = read.writerIndex();
      for (int at = read.readerIndex(); at < end; ) {
        int newline = switchedProtocols ? -1 : read.indexOf(at, end, (byte) '\n');
        int length = (newline < 0 ? end : newline + 1) - at;
        at += length;
        bytes += length;
        lineBytes += length;
        if (newline >= 0) {
          // The shortest header, "a:", makes a line of three bytes.
          boolean blank = lineBytes <= 2;
          longestLine = Math.max(longestLine, lineBytes);
          lineBytes = 0;
          bytes = blank ? 0 : bytes;
          lines = blank ? 0 : lines + 1;
        }
      }
    }

    /** These bytes were a body or a frame, and have left the decoder. */
    void forget(int length) {
      bytes = Math.max(0, bytes - length);
      lineBytes = Math.min(lineBytes, bytes);
      lines = Math.min(lines, bytes);
    }

    private void count() {
      long before = counted;
      long unfinished = Footprint.ofUnfinished(bytes, lines);
      counted = unfinished + 2 * longestLine;
      account.resize(before, counted);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      context.fireChannelReadComplete();
      account.forgetRepliesIfSent();
    }

    /** An upgrade to HTTP/2 removes every other handler. Its request's head stays counted. */
    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
      if (context.channel().isOpen() && Http2Meter.installIfHttp2(context.pipeline(), account)) {
        account.addRequests(-1);
        account.add(-bodyBytes);
        requireNonNull(context.pipeline().get(Http2Meter.class))
            .add(Http2CodecUtil.HTTP_UPGRADE_STREAM_ID, bodyBytes);
      }
    }
  }
}
