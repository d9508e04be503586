package dev.kubeskim.config;

import io.smallrye.config.ConfigSourceContext;
import io.smallrye.config.ConfigSourceFactory;
import io.smallrye.config.ConfigValue;
import io.smallrye.config.PropertiesConfigSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.config.spi.ConfigSource;

/**
 * Gives Quarkus the {@code quarkus.} settings of {@link SettingsSource}, whose files it would not
 * read itself. They outrank its other sources, such as {@code .env}, so that none of those can move
 * the API off the host that was checked.
 */
public final class QuarkusSettings implements ConfigSourceFactory {
  // GracefulShutdown obeys these two in Quarkus's place, so Quarkus is told that they are unset.
  static final String DELAY = "quarkus.shutdown.delay";
  static final String TIMEOUT = "quarkus.shutdown.timeout";

  @Override
  public Iterable<ConfigSource> getConfigSources(ConfigSourceContext context) {
    SettingsSource source = SettingsSource.ofProcess();
    Map<String, String> values = new HashMap<>(source.quarkusSettings());
    for (Listener listener : Listener.values()) {
      // To Quarkus, a key with no value hides the default.
      if (isEmpty(listener.hostKey(), values, context)) {
        values.put(listener.hostKey(), listener.host(source));
      }
      if (isEmpty(listener.portKey(), values, context)) {
        values.put(listener.portKey(), String.valueOf(listener.port(source)));
      }
    }
    values.putAll(Map.of("quarkus.http.host", Listener.HTTP.host(source), DELAY, "", TIMEOUT, ""));
    // Without this Vert.x would not look for MeteredTransport, which counts the connections.
    values.put("quarkus.vertx.prefer-native-transport", "true");
    // A connection's own deadline covers its handshake. Quarkus's 10 s run on while the event loop
    // is busy, so in a crowd they would cut off clients that are not slow.
    String tls = source.get("quarkus.http.tls-configuration-name");
    String handshake = "quarkus.tls." + (tls.isEmpty() ? "" : tls + ".") + "handshake-timeout";
    if (source.get(handshake).isEmpty()) {
      values.put(handshake, "0s");
    }
    return List.of(new PropertiesConfigSource(values, "kube-skim's settings", 500));
  }

  /** Whether the key is there with no value, in our files or else in a source of Quarkus's. */
  private static boolean isEmpty(
      String key, Map<String, String> ours, ConfigSourceContext context) {
    ConfigValue theirs = context.getValue(key);
    String value = ours.getOrDefault(key, theirs == null ? null : theirs.getValue());
    return value != null && value.isBlank();
  }
}
