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
    checkStreamTimes(skim);
    checkPorts(source);
    var memory = new MemoryBudget(Runtime.getRuntime().maxMemory(), skim.limits().bufferedBytes());
    boolean onLoopback = source.parse("quarkus.http.host", SettingValues::isLoopback, true);
    List<ResourceEntry> entries = ResourceEntries.read(skim, skim);
    boolean authenticates = authenticates(skim.auth(), onLoopback);
    checkForwarding(skim, authenticates || onLoopback);
    return new Settings(
        skim,
        entries,
        memory,
        authenticates,
        Listener.HTTP.host(source),
        onLoopback,
        source.parse(QuarkusSettings.DELAY, SettingValues::quarkusTime, Duration.ZERO),
        source.parse(QuarkusSettings.TIMEOUT, SettingValues::quarkusTime, Duration.ofSeconds(10)));
  }

  /** An open request is looked at once a second, and lasts an hour at the most. */
  private static void checkStreamTimes(SkimConfig skim) {
    Duration hour = Duration.ofHours(1);
    if (skim.drain().compareTo(hour) > 0) {
      throw new SettingsException("skim.drain", "it must be from 0 to 1h");
    }
    Duration recheck = skim.auth().streamRecheck().orElse(hour);
    if (recheck.toSeconds() < 1 || recheck.compareTo(hour) > 0) {
      throw new SettingsException("skim.auth.stream-recheck", "it must be from 1s to 1h");
    }
  }

  private static void checkForwarding(SkimConfig skim, boolean isGuarded) {
    if (skim.forward() == Forwarding.NONE) {
      return;
    }
    if (!isGuarded) {
      throw new SettingsException(
          "skim.forward",
          "everybody who can connect would get kube-skim's rights; set skim.auth.mode=kubernetes, or listen on loopback");
    }
    if (skim.auth().audiences().isPresent()) {
      throw new SettingsException(
          "skim.forward",
          "the apiserver takes no token that was made for skim.auth.audiences; remove one of them");
    }
  }

  private static void checkPorts(SettingsSource source) {
    for (Listener listener : Listener.values()) {
      source.parse(listener.portKey(), SettingValues::port, 0);
    }
    // Vert.x would let the two share the socket, and hand each connection to either.
    Listener api = Listener.api(source);
    String address = api.address(source);
    if (api.port(source) != 0 && address.equals(Listener.MANAGEMENT.address(source))) {
      throw new SettingsException(
          Listener.MANAGEMENT.portKey(),
          address + " is the API's address; change this setting or " + api.portKey());
    }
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
