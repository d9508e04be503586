package dev.kubeskim.testbed;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;

/** A loopback TCP relay that can fail as a network does. */
public final class Relay implements AutoCloseable {
  private static final long UNLIMITED = Long.MAX_VALUE;

  private final int port = Scratch.port();
  private final ControlPlane cluster;
  private final IntSupplier target;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private ServerSocket listener;
  private Future<?> acceptor;
  private volatile boolean freezeNew;
  private volatile long bytesPerSecond = UNLIMITED;
  private volatile Duration delay = Duration.ZERO;
  private final AtomicLong bytesUntilFreeze = new AtomicLong(UNLIMITED);

  private Relay(ControlPlane cluster, IntSupplier target) {
    this.cluster = cluster;
    this.target = target;
    thaw();
  }

  public static Relay to(ControlPlane cluster) {
    return new Relay(cluster, cluster::port);
  }

  /** To a server of the test's own on loopback, for which it has no kubeconfig. */
  public static Relay to(int port) {
    return new Relay(null, () -> port);
  }

  /** Each new connection goes to whichever loopback port this gives then, as with a Service. */
  public static Relay to(IntSupplier port) {
    return new Relay(null, port);
  }

  public int port() {
    return port;
  }

  public String url() {
    return "https://127.0.0.1:" + port;
  }

  /** The administrator's kubeconfig, by way of this relay. */
  public Path kubeconfig() {
    return cluster.kubeconfig(url(), cluster.adminToken());
  }

  /** Resets every open connection. New ones work. */
  public void cut() {
    links.forEach(Link::reset);
  }

  /** Resets every open connection and refuses new ones. */
  public synchronized void refuse() {
    if (listener != null) {
      Unchecked.run(listener::close);
      Unchecked.run(acceptor::get);
      listener = null;
    }
    cut();
  }

  /** Leaves the open connections half-open: nothing passes, not even a close. New ones work. */
  public void freeze() {
    links.forEach(link -> link.setFrozen(true));
  }

  /** Freezes the open connections and every new one. */
  public void blackhole() {
    freezeNew = true;
    freeze();
  }

  /** Once this many more bytes have gone to clients, freezes the connection carrying the next. */
  public void freezeAfter(long bytes) {
    bytesUntilFreeze.set(bytes);
  }

  /** Lets each connection carry only this much in each direction. Nothing is lost. */
  public void throttle(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Holds each piece back for this long, in each direction. */
  public void delay(Duration each) {
    delay = each;
  }

  /** How many connections are frozen. */
  public long frozen() {
    return links.stream().filter(Link::isFrozen).count();
  }

  /** Ends every fault: frozen connections go on where they stopped, and new ones are accepted. */
  public synchronized void thaw() {
    freezeNew = false;
    bytesPerSecond = UNLIMITED;
    delay = Duration.ZERO;
    bytesUntilFreeze.set(UNLIMITED);
    links.forEach(link -> link.setFrozen(false));
    if (listener == null) {
      ServerSocket socket = Unchecked.get(() -> Scratch.listen(port));
      listener = socket;
      acceptor = threads.submit(() -> accept(socket));
    }
  }

  @Override
  public void close() {
    refuse();
    threads.shutdownNow();
  }

  private void accept(ServerSocket socket) {
    try {
      while (true) {
        Link link = new Link(socket.accept());
        links.add(link);
        if (freezeNew) {
          link.setFrozen(true);
        }
        threads.execute(link::connect);
      }
    } catch (IOException closed) {
      // The listener was closed by refuse().
    }
  }

  /** A client's connection, and the one made for it to the apiserver. */
  private final class Link {
    private final Socket client;
    private final Socket server = new Socket();
    private final AtomicInteger openDirections = new AtomicInteger(2);
    private boolean frozen;

    Link(Socket client) {
      this.client = client;
    }

    void connect() {
      try {
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        server.connect(new InetSocketAddress(Scratch.LOOPBACK, target.getAsInt()));
      } catch (IOException e) {
        reset();
        return;
      }
      threads.execute(() -> pump(client, server, count -> count));
      pump(server, client, this::allowance);
    }

    private void pump(Socket from, Socket to, IntUnaryOperator allowance) {
      byte[] buffer = new byte[16 * 1024];
      try {
        int count;
        while ((count = from.getInputStream().read(buffer, 0, portion(buffer))) >= 0) {
          LockSupport.parkNanos(delay.toNanos() + TimeUnit.SECONDS.toNanos(count) / bytesPerSecond);
          awaitThaw();
          int allowed = allowance.applyAsInt(count);
          to.getOutputStream().write(buffer, 0, allowed);
          if (allowed < count) {
            setFrozen(true);
            awaitThaw();
            to.getOutputStream().write(buffer, allowed, count - allowed);
          }
        }
        awaitThaw();
        to.shutdownOutput();
        if (openDirections.decrementAndGet() == 0) {
          links.remove(this);
          from.close();
          to.close();
        }
      } catch (IOException e) {
        awaitThaw();
        reset();
      }
    }

    /** A slow link trickles, so it takes a tenth of a second's bytes at a time. */
    private int portion(byte[] buffer) {
      return (int) Math.min(buffer.length, 1 + bytesPerSecond / 10);
    }

    /** How many of these bytes may pass before {@link #freezeAfter} strikes, which it does once. */
    private int allowance(int count) {
      long left =
          bytesUntilFreeze.getAndUpdate(
              bytes -> bytes == UNLIMITED || bytes < count ? UNLIMITED : bytes - count);
      return (int) Math.min(count, left);
    }

    void reset() {
      links.remove(this);
      for (Socket socket : List.of(client, server)) {
        try (socket) {
          socket.setSoLinger(true, 0);
        } catch (IOException e) {
          // It is closed already.
        }
      }
      setFrozen(false);
    }

    synchronized boolean isFrozen() {
      return frozen;
    }

    synchronized void setFrozen(boolean value) {
      frozen = value;
      notifyAll();
    }

    private synchronized void awaitThaw() {
      try {
        while (frozen) {
          wait();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
