package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/** Many clients of one kube-skim, which send what they are told to and read nothing unasked. */
public final class Crowd implements AutoCloseable {
  /** The status of a client that was cut off before it had one. */
  public static final int CUT_OFF = 0;

  private final int port;
  private final SSLSocketFactory tls;
  private final List<Socket> sockets = new ArrayList<>();
  private final List<Socket> clients = new ArrayList<>();

  private Crowd(int port, SSLSocketFactory tls) {
    this.port = port;
    this.tls = tls;
  }

  /** Over TLS if that is what the API is served with. */
  public static Crowd at(Skim skim) {
    boolean secure = skim.api().url().startsWith("https");
    return new Crowd(
        skim.api().port(), secure ? Tls.trusting(skim.certificate()).getSocketFactory() : null);
  }

  /** With no TLS, whatever the port expects. */
  public static Crowd at(Http server) {
    return new Crowd(server.port(), null);
  }

  /** A whole GET. Each of {@code headers} is a line. */
  public static String get(String target, String... headers) {
    return head(target, headers) + "\r\n\r\n";
  }

  /** A GET that stops in the middle of its last header. */
  public static String head(String target, String... headers) {
    StringBuilder request = new StringBuilder("GET " + target + " HTTP/1.1\r\nHost: localhost");
    for (String header : headers) {
      request.append("\r\n").append(header);
    }
    return request.toString();
  }

  public static String webSocket(String target) {
    return get(
        target,
        "Connection: Upgrade",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==");
  }

  /** Adds so many clients that each send the text. A client may be cut off meanwhile. */
  public Crowd send(int count, String text) {
    return add(count, "http/1.1", text.getBytes(ISO_8859_1));
  }

  public Crowd send(int count, Frames frames) {
    return add(count, "h2", frames.bytes());
  }

  private Crowd add(int count, String protocol, byte[] bytes) {
    for (int i = 0; i < count; i++) {
      Socket client = Unchecked.get(() -> connect(protocol));
      clients.add(client);
      write(client, bytes);
    }
    return this;
  }

  /** Has each client send more. */
  public Crowd sendMore(byte[] bytes) {
    clients.forEach(client -> write(client, bytes));
    return this;
  }

  private static void write(Socket client, byte[] bytes) {
    try {
      client.getOutputStream().write(bytes);
    } catch (IOException cutOff) {
      // A client that there is no room for may be cut off at any point. Its status tells.
    }
  }

  private Socket connect(String protocol) throws IOException {
    int patience = (int) Eventually.PATIENCE.toMillis();
    Socket socket = new Socket();
    sockets.add(socket);
    socket.setReceiveBufferSize(16 << 10);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(patience);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), patience);
    if (tls == null) {
      return socket;
    }
    SSLSocket secure = (SSLSocket) tls.createSocket(socket, "localhost", port, true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setApplicationProtocols(new String[] {protocol});
    secure.setSSLParameters(parameters);
    return secure;
  }

  public List<Socket> clients() {
    return clients;
  }

  /** Waits for each HTTP/1 client's status line, and counts the clients by status. */
  public Map<Integer, Integer> statuses() {
    Map<Integer, Integer> counts = new TreeMap<>();
    clients.forEach(client -> counts.merge(status(client), 1, Integer::sum));
    return counts;
  }

  private static int status(Socket client) {
    return Unchecked.get(
        () -> {
          try {
            String line = new String(client.getInputStream().readNBytes(12), ISO_8859_1);
            return line.length() < 12 ? CUT_OFF : Integer.parseInt(line.substring(9));
          } catch (SocketException | SSLException reset) {
            return CUT_OFF;
          }
        });
  }

  /** With resets, so that no port stays taken. */
  @Override
  public void close() {
    for (Socket socket : sockets) {
      Unchecked.run(
          () -> {
            if (!socket.isClosed()) {
              socket.setSoLinger(true, 0);
              socket.close();
            }
          });
    }
    sockets.clear();
    clients.clear();
  }
}
