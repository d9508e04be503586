package dev.kubeskim.config;

import io.smallrye.config.ConfigSourceContext;
import io.smallrye.config.ConfigSourceFactory;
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
    values.putAll(Map.of("quarkus.http.host", Listener.HTTP.host(source), DELAY, "", TIMEOUT, ""));
    // Without this Vert.x would not look for MeteredTransport, which counts the connections.
    values.put("quarkus.vertx.prefer-native-transport", "true");
    return List.of(new PropertiesConfigSource(values, "kube-skim's settings", 500));
  }
}
