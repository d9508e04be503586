package dev.kubeskim.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;

/** A read over plain HTTP that has its headers, and takes no more until it is told to. */
public final class SlowRead implements AutoCloseable {
  private static final int OBJECTS = 12;
  private static final Object MEGABYTE = Map.of("spec", Map.of("blob", "x".repeat(1_000_000)));

  private final HttpURLConnection connection;

  private SlowRead(HttpURLConnection connection) {
    this.connection = connection;
  }

  /** Fills a namespace with more than sockets can buffer, and returns the number of objects. */
  public static int fill(Resource resource, String namespace) {
    resource.createMany(namespace, OBJECTS, i -> MEGABYTE);
    return OBJECTS;
  }

  public static int fill(ScriptedWidgets widgets, String namespace) {
    widgets.putMany(namespace, OBJECTS, i -> MEGABYTE);
    return OBJECTS;
  }

  public static SlowRead of(URI uri) {
    return Unchecked.get(
        () -> {
          var connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
          connection.setRequestProperty("Accept", "application/json");
          connection.setReadTimeout((int) Eventually.PATIENCE.toMillis());
          assertThat(connection.getResponseCode()).isEqualTo(200);
          return new SlowRead(connection);
        });
  }

  /** Takes the rest. A body that was cut off is an {@link java.io.UncheckedIOException}. */
  public String finish() {
    return Unchecked.get(() -> new String(connection.getInputStream().readAllBytes(), UTF_8));
  }

  @Override
  public void close() {
    connection.disconnect();
  }
}
