package dev.kubeskim;

import dev.kubeskim.api.Limits;
import dev.kubeskim.auth.AuthSettings;
import dev.kubeskim.cache.Metadata;
import dev.kubeskim.cache.ResourceName;
import dev.kubeskim.cache.ResourceSpec;
import dev.kubeskim.cache.Retention;
import dev.kubeskim.json.FieldPath;
import dev.kubeskim.json.Json;
import dev.kubeskim.json.SyntaxException;
import dev.kubeskim.selector.LabelSelector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks the settings without a cluster. The first wrong one is a {@link SettingsException}. */
final class SettingsReader {
  private static final String RESOURCES = "skim.resources.";
  private static final List<String> RESOURCE_KEYS =
      List.of(
          "resource",
          "namespaces",
          "label-selector",
          "field-selector",
          "keep",
          "drop",
          "strip-bookkeeping",
          "indexes",
          "skip-unchanged",
          "optional",
          "max-bytes");
  private static final List<String> GLOBAL_KEYS =
      List.of(
          "skim.heartbeat",
          "skim.auth.mode",
          "skim.auth.audiences",
          "skim.auth.cache-ttl",
          "skim.auth.outage-grace",
          "skim.limits.streams",
          "skim.limits.snapshots",
          "skim.limits.buffered-bytes");
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]*");

  /** About what the heap holds with nothing cached. */
  private static final long BASE_HEAP_BYTES = 16 << 20;

  private final SettingsSource source;

  private SettingsReader(SettingsSource source) {
    this.source = source;
  }

  static Settings read(SettingsSource source) {
    return new SettingsReader(source).settings();
  }

  private Settings settings() {
    Collection<String> names = resourceNames();
    if (names.isEmpty()) {
      throw new SettingsException(
          "skim.resources",
          "no resources; set skim.resources.NAME.resource in ./application.properties or the environment");
    }
    Duration heartbeat = value("skim.heartbeat", SettingValues::time, Duration.ofSeconds(30));
    if (heartbeat.toSeconds() < 5 || heartbeat.toSeconds() > 3600) {
      throw new SettingsException("skim.heartbeat", "it must be from 5s to 1h");
    }
    // A quarter leaves room for indexes, the change log, and a relist in which every object
    // differs.
    long share = (Runtime.getRuntime().maxMemory() - BASE_HEAP_BYTES) / 4 / names.size();
    List<ResourceSpec> resources = new ArrayList<>();
    for (String name : names) {
      ResourceSpec spec = resource(name, share, heartbeat);
      checkPaths(spec);
      for (ResourceSpec other : resources) {
        if (other.resource().overlaps(spec.resource())) {
          throw new SettingsException(
              spec.key("resource"),
              "the same resource as " + other.key("resource") + "; configure it once");
        }
      }
      resources.add(spec);
    }
    checkPort("quarkus.http.port");
    checkPort("quarkus.http.ssl-port");
    checkPort("quarkus.management.port");
    boolean onLoopback = value("quarkus.http.host", SettingValues::isLoopback, true);
    return new Settings(
        List.copyOf(resources),
        auth(onLoopback),
        onLoopback,
        new Limits(
            value("skim.limits.streams", SettingValues::count, 10_000),
            value("skim.limits.snapshots", SettingValues::count, 1024),
            value("skim.limits.buffered-bytes", SettingValues::size, 32L << 20)));
  }

  /** The NAMEs in use, each as it was first spelled. Any key that is not ours is refused. */
  private Collection<String> resourceNames() {
    Map<String, String> names = new TreeMap<>();
    for (String key : source.keys()) {
      boolean variable = !key.contains(".");
      UnaryOperator<String> form = variable ? SettingsSource::words : UnaryOperator.identity();
      String spelled = form.apply(key);
      if (GLOBAL_KEYS.stream().map(form).anyMatch(spelled::equals)) {
        continue;
      }
      if (!spelled.startsWith(RESOURCES)) {
        throw new SettingsException(
            key,
            "unknown setting; use skim.resources.NAME.* or one of "
                + String.join(", ", GLOBAL_KEYS));
      }
      String rest = spelled.substring(RESOURCES.length());
      String name =
          RESOURCE_KEYS.stream()
              .map(setting -> "." + form.apply(setting))
              .filter(rest::endsWith)
              .map(suffix -> rest.substring(0, rest.length() - suffix.length()))
              .filter(NAME.asMatchPredicate())
              .findFirst()
              .orElseThrow(
                  () ->
                      new SettingsException(
                          key,
                          "unknown setting; after skim.resources.NAME comes one of "
                              + String.join(", ", RESOURCE_KEYS)));
      String first =
          names.putIfAbsent(SettingsSource.words(name), variable ? name.replace('.', '-') : name);
      if (!variable && first != null && !first.equals(name)) {
        throw new SettingsException(
            key, "its NAME is also spelled " + first + "; spell it one way");
      }
    }
    return names.values();
  }

  private ResourceSpec resource(String name, long share, Duration heartbeat) {
    String prefix = RESOURCES + name + ".";
    if (source.get(prefix + "resource").isEmpty()) {
      throw new SettingsException(prefix + "resource", "required; set it to PLURAL.GROUP");
    }
    value(prefix + "label-selector", LabelSelector::parse, LabelSelector.EVERYTHING);

    return new ResourceSpec(
        name,
        parse(prefix + "resource", ResourceName::parse),
        value(prefix + "namespaces", SettingValues::namespaces, List.of()),
        source.get(prefix + "label-selector"),
        value(prefix + "field-selector", SettingValues::upstreamFields, ""),
        new Retention(
            value(prefix + "keep", SettingValues::plainPaths, List.of()),
            value(prefix + "drop", SettingValues::plainPaths, List.of()),
            value(prefix + "strip-bookkeeping", SettingValues::flag, true)),
        value(prefix + "indexes", FieldPath::parseList, List.of()),
        value(prefix + "skip-unchanged", SettingValues::flag, false),
        value(prefix + "optional", SettingValues::flag, false),
        value(prefix + "max-bytes", SettingValues::size, share),
        heartbeat);
  }

  private static void checkPaths(ResourceSpec spec) {
    for (FieldPath dropped : spec.retention().drop()) {
      for (FieldPath kept : Metadata.ALWAYS_KEPT) {
        if (dropped.isWithin(kept) || kept.isWithin(dropped)) {
          throw new SettingsException(
              spec.key("drop"), kept + " is always kept; remove " + dropped);
        }
      }
    }
    for (FieldPath indexed : spec.indexes()) {
      String setting = spec.retention().hides(indexed);
      if (setting != null) {
        throw new SettingsException(
            spec.key("indexes"),
            indexed + " is trimmed away by " + spec.key(setting) + "; keep it, or do not index it");
      }
    }
  }

  private @Nullable AuthSettings auth(boolean onLoopback) {
    AuthSettings settings =
        new AuthSettings(
            SettingsSource.split(source.get("skim.auth.audiences")),
            value("skim.auth.cache-ttl", SettingValues::time, Duration.ofSeconds(10)),
            value("skim.auth.outage-grace", SettingValues::time, Duration.ofMinutes(5)));
    String mode = source.get("skim.auth.mode").toLowerCase(Locale.ROOT);
    if (mode.equals("kubernetes")) {
      return settings;
    }
    if (mode.isEmpty() && !settings.audiences().isEmpty()) {
      throw new SettingsException(
          "skim.auth.audiences", "no token would be checked; set skim.auth.mode=kubernetes");
    }
    if (mode.equals("none") || (mode.isEmpty() && onLoopback)) {
      return null;
    }
    throw new SettingsException(
        "skim.auth.mode",
        (mode.isEmpty()
                ? "required when quarkus.http.host is not loopback"
                : "unknown mode " + Json.cite(mode))
            + "; set kubernetes, or none to let everybody who can connect read");
  }

  private void checkPort(String key) {
    String port = source.get(key);
    if (!port.isEmpty() && !(port.matches("\\d{1,5}") && Integer.parseInt(port) <= 65_535)) {
      throw new SettingsException(key, "expected a port number, not " + Json.cite(port));
    }
  }

  private <T> T value(String key, Function<String, T> parser, T unset) {
    return source.get(key).isEmpty() ? unset : parse(key, parser);
  }

  private <T> T parse(String key, Function<String, T> parser) {
    try {
      return parser.apply(source.get(key));
    } catch (SyntaxException e) {
      throw new SettingsException(key, e.getMessage());
    }
  }
}
