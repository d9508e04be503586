package dev.kubeskim.config;

import dev.kubeskim.json.Json;
import dev.kubeskim.memory.MemoryBudget;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Checks the settings without a cluster. The first wrong one is a {@link SettingsException}. */
public final class SettingsReader {
  private SettingsReader() {}

  public static Settings read(SettingsSource source) {
    SkimConfig skim = new SettingsMapper().map(source);
    if (skim.resources().isEmpty()) {
      throw new SettingsException(
          "skim.resources",
          "no resources; set skim.resources.NAME.resource in ./application.properties or the environment");
    }
    if (skim.heartbeat().toSeconds() < 5 || skim.heartbeat().toSeconds() > 3600) {
      throw new SettingsException("skim.heartbeat", "it must be from 5s to 1h");
    }
    for (String port : List.of("http.port", "http.ssl-port", "management.port")) {
      source.parse("quarkus." + port, SettingValues::port, 0);
    }
    var memory = new MemoryBudget(Runtime.getRuntime().maxMemory(), skim.limits().bufferedBytes());
    boolean onLoopback = source.parse("quarkus.http.host", SettingValues::isLoopback, true);
    return new Settings(
        skim,
        ResourceSpecs.read(skim, memory),
        memory,
        authenticates(skim.auth(), onLoopback),
        host(source),
        onLoopback,
        source.parse(QuarkusSettings.DELAY, SettingValues::quarkusTime, Duration.ZERO),
        source.parse(QuarkusSettings.TIMEOUT, SettingValues::quarkusTime, Duration.ofSeconds(10)));
  }

  static String host(SettingsSource source) {
    return source.parse("quarkus.http.host", String::strip, "127.0.0.1");
  }

  private static boolean authenticates(SkimConfig.Auth auth, boolean onLoopback) {
    String mode = auth.mode().orElse("").toLowerCase(Locale.ROOT);
    if (mode.isEmpty() && auth.audiences().isPresent()) {
      throw new SettingsException(
          "skim.auth.audiences", "no token would be checked; set skim.auth.mode=kubernetes");
    }
    if (mode.equals("kubernetes") || mode.equals("none") || (mode.isEmpty() && onLoopback)) {
      return mode.equals("kubernetes");
    }
    String unset = "required when quarkus.http.host is not loopback";
    String problem = mode.isEmpty() ? unset : "unknown mode " + Json.cite(mode);
    String mend = "set kubernetes, or none to let everybody who can connect read";
    throw new SettingsException("skim.auth.mode", problem + "; " + mend);
  }
}
