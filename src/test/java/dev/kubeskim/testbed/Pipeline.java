package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;

/**
 * Requests sent one behind the other, on a socket that buffers little and closes after the last.
 */
public final class Pipeline {
  private Pipeline() {}

  /** Leaves the replies to the caller. Each of {@code headers} is a whole line. */
  public static Socket send(Http server, String query, int times, String... headers)
      throws IOException {
    StringBuilder request = new StringBuilder("GET " + query + " HTTP/1.1\r\nHost: localhost\r\n");
    for (String header : headers) {
      request.append(header).append("\r\n");
    }
    return open(
        server, (request + "\r\n").repeat(times - 1) + request + "Connection: close\r\n\r\n");
  }

  /** Sends the text as it is. */
  public static Socket open(Http server, String requests) throws IOException {
    Socket socket = new Socket();
    socket.setReceiveBufferSize(16 << 10);
    socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), server.port()));
    socket.getOutputStream().write(requests.getBytes(UTF_8));
    return socket;
  }

  /** Takes all that is left to read. */
  public static String rest(Socket client) throws IOException {
    return new String(client.getInputStream().readAllBytes(), UTF_8);
  }
}
