package dev.kubeskim.testbed;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Folders, names and ports that no other test uses. */
public final class Scratch {
  /** The repository: Maven runs tests from there. */
  public static final Path ROOT = Path.of("").toAbsolutePath();

  static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  // Below both the ephemeral ports and those of hack/free-ports, so a port stays free until used.
  private static final int FIRST_PORT = 10_000;
  private static final int PORTS = 10_000;
  private static final AtomicInteger nextPort =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(PORTS));
  private static final AtomicInteger nextName = new AtomicInteger();

  private Scratch() {}

  /** A new folder, {@code target/testbed/TEST_CLASS/PURPOSE-N}. */
  public static Path folder(String purpose) {
    Path parent = ROOT.resolve("target/testbed").resolve(testClass());
    return Unchecked.get(
        () -> Files.createTempDirectory(Files.createDirectories(parent), purpose + "-"));
  }

  /** A file in a new folder. */
  public static Path file(String name, String content) {
    return Unchecked.get(() -> Files.writeString(folder(name).resolve(name), content));
  }

  /** A name that is unique in this JVM and valid for any Kubernetes object. */
  public static String name(String prefix) {
    return prefix + "-" + nextName.incrementAndGet();
  }

  /** A free loopback port. */
  public static int port() {
    for (int attempt = 0; attempt < PORTS; attempt++) {
      try (ServerSocket socket = listen(FIRST_PORT + nextPort.incrementAndGet() % PORTS)) {
        return socket.getLocalPort();
      } catch (IOException taken) {
        // Try the next.
      }
    }
    throw new IllegalStateException("no free port");
  }

  static ServerSocket listen(int port) throws IOException {
    return new ServerSocket(port, 0, LOOPBACK);
  }

  private static String testClass() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .map(StackWalker.StackFrame::getClassName)
                    .filter(name -> name.startsWith("dev.kubeskim.") && name.endsWith("IT"))
                    .map(name -> name.substring(name.lastIndexOf('.') + 1))
                    .findFirst()
                    .orElse("other"));
  }
}
