package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A loopback proxy that speaks HTTP's CONNECT and SOCKS5. Whatever is asked for, it connects to one
 * loopback port. It refuses the user {@code stranger}.
 */
public final class Tunnel implements AutoCloseable {
  private static final int SOCKS = 5;
  private static final int WITH_PASSWORD = 2;
  private static final int BY_NAME = 3;

  private final ServerSocket listener = Unchecked.get(() -> Scratch.listen(0));
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Queue<String> requests = new ConcurrentLinkedQueue<>();
  private final int target;

  public Tunnel(int target) {
    this.target = target;
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            threads.submit(() -> serve(client));
          }
        });
  }

  /** As {@code host:port}. */
  public String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  /** Each as {@code protocol user:password@host:port}. */
  public List<String> requests() {
    return List.copyOf(requests);
  }

  private long serve(Socket client) throws IOException {
    try (client;
        Socket server = new Socket(Scratch.LOOPBACK, target)) {
      DataInputStream in = new DataInputStream(client.getInputStream());
      OutputStream out = client.getOutputStream();
      if (!(in.readByte() == SOCKS ? socks(in, out) : connect(in, out))) {
        return 0;
      }
      threads.submit(
          () -> {
            try (client) {
              return server.getInputStream().transferTo(out);
            }
          });
      return in.transferTo(server.getOutputStream());
    }
  }

  private boolean connect(DataInputStream in, OutputStream out) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      head.append((char) in.readByte());
    }
    String[] basic = head.toString().split("(?i)proxy-authorization: basic ", 2);
    byte[] user = Base64.getDecoder().decode(basic.length == 2 ? basic[1].split("\r", 2)[0] : "");
    boolean allowed = note("http", new String(user, UTF_8), head.toString().split(" ", 3)[1]);
    String status = allowed ? "200 OK" : "407 Proxy Authentication Required";
    out.write(("HTTP/1.1 " + status + "\r\nContent-Length: 0\r\n\r\n").getBytes(UTF_8));
    return allowed;
  }

  private boolean socks(DataInputStream in, OutputStream out) throws IOException {
    boolean hasUser = counted(in).indexOf(WITH_PASSWORD) >= 0;
    out.write(new byte[] {SOCKS, (byte) (hasUser ? WITH_PASSWORD : 0)});
    String user = "";
    if (hasUser) {
      in.skipNBytes(1);
      user = counted(in) + ":" + counted(in);
      out.write(new byte[] {1, (byte) (isAllowed(user) ? 0 : 1)});
    }
    in.skipNBytes(3);
    String host =
        in.readByte() == BY_NAME
            ? counted(in)
            : InetAddress.getByAddress(in.readNBytes(4)).getHostAddress();
    boolean allowed = note("socks5", user, host + ":" + in.readUnsignedShort());
    out.write(new byte[] {SOCKS, 0, 0, 1, 0, 0, 0, 0, 0, 0});
    return allowed;
  }

  private static String counted(DataInputStream in) throws IOException {
    return new String(in.readNBytes(in.readUnsignedByte()), UTF_8);
  }

  private boolean note(String protocol, String user, String server) {
    requests.add(protocol + " " + user + "@" + server);
    return isAllowed(user);
  }

  private static boolean isAllowed(String user) {
    return !user.startsWith("stranger:");
  }

  @Override
  public void close() {
    Unchecked.run(listener::close);
    threads.shutdownNow();
  }
}
