package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2HeadersDecoder;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntSupplier;

/**
 * A loopback relay between an apiserver and its etcd, which can hold back the events of one
 * resource. Writes and consistent lists go on working, while the apiserver's watches of that
 * resource stay open and fall behind.
 *
 * <p>The two speak gRPC, so one HTTP/2 connection carries both kinds of traffic. The relay reads
 * the frames, and queues only the data of a stream that watches the resource's keys.
 */
public final class EtcdRelay {
  private static final String WATCH_METHOD = "/etcdserverpb.Watch/Watch";
  private static final int PREFACE_BYTES = 24;
  private static final Duration FOR_EVER = Duration.ofDays(1);

  private final IntSupplier etcdPort;
  private final ServerSocket listener = Unchecked.get(() -> Scratch.listen(0));
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final Map<String, Duration> delaysByKeyPrefix = new ConcurrentHashMap<>();

  EtcdRelay(IntSupplier etcdPort) {
    this.etcdPort = etcdPort;
    threads.execute(this::accept);
    threads.execute(this::releaseWhatIsDue);
  }

  String url() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  /** Holds back every event of a resource until {@link #heal}. */
  public void mute(Crd resource) {
    delay(resource, FOR_EVER);
  }

  /** Passes on each event of a resource this much later. */
  public void delay(Crd resource, Duration delay) {
    delaysByKeyPrefix.put("/registry/%s/%s/".formatted(resource.group(), resource.plural()), delay);
  }

  /** Delivers what was held back, in order, and holds back no more. */
  public void heal() {
    delaysByKeyPrefix.clear();
  }

  void close() {
    Unchecked.run(listener::close);
    links.forEach(Link::close);
    threads.shutdownNow();
  }

  private void accept() {
    try {
      while (true) {
        Link link = new Link(listener.accept());
        links.add(link);
        threads.execute(link::carryRequests);
      }
    } catch (IOException closed) {
      // The listener was closed by close().
    }
  }

  private void releaseWhatIsDue() {
    try {
      while (true) {
        Thread.sleep(20);
        links.forEach(Link::releaseWhatIsDue);
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  /** An HTTP/2 frame: a length of three bytes, a type, flags, a stream, and then the payload. */
  private static final class Frame {
    private static final int HEAD = 9;

    final Instant arrived = Instant.now();
    private final ByteBuffer bytes;

    private Frame(ByteBuffer bytes) {
      this.bytes = bytes;
    }

    static Frame read(DataInputStream in) throws IOException {
      int lengthAndType = in.readInt();
      ByteBuffer bytes = ByteBuffer.allocate(HEAD + (lengthAndType >>> 8)).putInt(lengthAndType);
      in.readFully(bytes.array(), Integer.BYTES, bytes.remaining());
      return new Frame(bytes);
    }

    /** Lets the receiver send this much more on the connection as a whole. */
    static Frame windowUpdate(int increment) {
      return new Frame(
          ByteBuffer.allocate(HEAD + Integer.BYTES)
              .putInt(Integer.BYTES << 8 | Http2FrameTypes.WINDOW_UPDATE)
              .putInt(HEAD, increment));
    }

    void writeTo(Socket socket) throws IOException {
      socket.getOutputStream().write(bytes.array(), bytes.arrayOffset(), bytes.capacity());
    }

    byte type() {
      return bytes.get(3);
    }

    int stream() {
      return bytes.getInt(5);
    }

    int length() {
      return bytes.capacity() - HEAD;
    }

    ByteBuffer payload() {
      return bytes.slice(HEAD, length());
    }
  }

  /** One of the apiserver's streams of events. */
  private final class WatchStream {
    final Queue<Frame> held = new ArrayDeque<>();

    /** What the apiserver has asked on it, which has the watched keys in the clear. */
    volatile String requests = "";

    boolean isDue(Frame frame) {
      return delaysByKeyPrefix.entrySet().stream()
          .filter(delay -> requests.contains(delay.getKey()))
          .noneMatch(delay -> frame.arrived.plus(delay.getValue()).isAfter(Instant.now()));
    }
  }

  /** A connection of the apiserver's, and the one made for it to etcd. */
  private final class Link {
    private final Socket apiserver;
    private final Socket etcd = new Socket();
    private final Object writingToEtcd = new Object();
    private final Map<Integer, WatchStream> watches = new ConcurrentHashMap<>();

    Link(Socket apiserver) {
      this.apiserver = apiserver;
    }

    void carryRequests() {
      Http2HeadersDecoder headers = new DefaultHttp2HeadersDecoder(false);
      try {
        apiserver.setTcpNoDelay(true);
        etcd.setTcpNoDelay(true);
        etcd.connect(new InetSocketAddress(Scratch.LOOPBACK, etcdPort.getAsInt()));
        threads.execute(this::carryReplies);
        DataInputStream in = new DataInputStream(apiserver.getInputStream());
        etcd.getOutputStream().write(in.readNBytes(PREFACE_BYTES));
        while (true) {
          Frame frame = Frame.read(in);
          WatchStream watch = watches.get(frame.stream());
          if (frame.type() == Http2FrameTypes.HEADERS) {
            var request =
                headers.decodeHeaders(frame.stream(), Unpooled.wrappedBuffer(frame.payload()));
            if (WATCH_METHOD.contentEquals(request.path())) {
              watches.put(frame.stream(), new WatchStream());
            }
          } else if (frame.type() == Http2FrameTypes.DATA && watch != null) {
            watch.requests = watch.requests.concat(ISO_8859_1.decode(frame.payload()).toString());
          }
          toEtcd(frame);
        }
      } catch (IOException | Http2Exception e) {
        close();
      }
    }

    private void carryReplies() {
      try {
        DataInputStream in = new DataInputStream(etcd.getInputStream());
        while (true) {
          Frame frame = Frame.read(in);
          if (!passOrHold(frame) && frame.length() > 0) {
            // Held data would use up the connection's window, and so stop the other streams too.
            toEtcd(Frame.windowUpdate(frame.length()));
          }
        }
      } catch (IOException e) {
        close();
      }
    }

    /** Returns whether the frame has passed. */
    private synchronized boolean passOrHold(Frame frame) throws IOException {
      WatchStream watch = frame.type() == Http2FrameTypes.DATA ? watches.get(frame.stream()) : null;
      if (watch != null && !(watch.held.isEmpty() && watch.isDue(frame))) {
        watch.held.add(frame);
        return false;
      }
      frame.writeTo(apiserver);
      return true;
    }

    synchronized void releaseWhatIsDue() {
      try {
        for (WatchStream watch : watches.values()) {
          while (!watch.held.isEmpty() && watch.isDue(watch.held.element())) {
            watch.held.remove().writeTo(apiserver);
          }
        }
      } catch (IOException e) {
        close();
      }
    }

    private void toEtcd(Frame frame) throws IOException {
      synchronized (writingToEtcd) {
        frame.writeTo(etcd);
      }
    }

    void close() {
      links.remove(this);
      Unchecked.run(apiserver::close);
      Unchecked.run(etcd::close);
    }
  }
}
