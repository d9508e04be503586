package dev.kubeskim.config;

import static java.util.Objects.requireNonNullElse;

import io.smallrye.config.ConfigValue;
import io.smallrye.config.EnvConfigSource;
import io.smallrye.config.Expressions;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import io.smallrye.config.SysPropConfigSource;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where settings come from. System properties override the environment, which overrides the files
 * of {@code QUARKUS_CONFIG_LOCATIONS}, which override those in the working directory. It needs no
 * Quarkus, so {@code check} and {@code rbac} read exactly what the service does.
 */
public final class SettingsSource {
  /**
   * A system property for the build, tests and {@code warm-up}, which must not see the user's
   * settings. It names a folder to read in place of the working directory and the environment.
   */
  public static final String ISOLATED_IN = "kubeskim.isolated-in";

  private static final int ENVIRONMENT_ORDINAL = 300;

  /** What the kubelet puts in the environment for a Service whose name begins with "skim". */
  private static final Pattern SERVICE_LINK =
      Pattern.compile("SKIM_(.*_)?(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT(_\\d+_.*)?)");

  private final SmallRyeConfig config;
  private final Set<String> fileKeys = new TreeSet<>();
  private final Set<String> keys = new LinkedHashSet<>();
  private final Path directory;
  private final Map<String, String> environment;
  private final SettingsLocations locations;

  SettingsSource(Path directory, Map<String, String> environment) {
    this.directory = directory;
    this.environment = environment;
    List<SettingsFile> usual = SettingsLocations.usualFiles(directory);
    SmallRyeConfig withoutLocations = config(usual, environment);
    locations = SettingsLocations.of(directory, usual, key -> get(withoutLocations, key));
    config = config(locations.files(), environment);
    locations.files().forEach(file -> fileKeys.addAll(file.values().keySet()));
    keys.addAll(fileKeys);
    keys.addAll(System.getProperties().stringPropertyNames());
    keys.addAll(new TreeSet<>(environment.keySet()));
    keys.removeIf(key -> !words(key).startsWith("skim.") || SERVICE_LINK.matcher(key).matches());
  }

  public static SettingsSource ofProcess() {
    String folder = System.getProperty(ISOLATED_IN, "");
    return new SettingsSource(Path.of(folder), folder.isEmpty() ? System.getenv() : Map.of());
  }

  private static SmallRyeConfig config(List<SettingsFile> files, Map<String, String> environment) {
    SmallRyeConfigBuilder builder =
        new SmallRyeConfigBuilder()
            .addDefaultInterceptors()
            .withSources(
                new SysPropConfigSource(), new EnvConfigSource(environment, ENVIRONMENT_ORDINAL));
    int ordinal = ENVIRONMENT_ORDINAL - files.size();
    for (SettingsFile file : files) {
      builder.withSources(
          new PropertiesConfigSource(file.values(), file.path().toString(), ordinal++));
    }
    return builder.build();
  }

  /** The same places, as they are now. */
  SettingsSource readAgain() {
    return new SettingsSource(directory, environment);
  }

  List<SettingsFile> files() {
    return locations.files();
  }

  /** Whether the files still hold what they did. It costs less than to read the settings again. */
  boolean isCurrent() {
    try {
      List<SettingsFile> usual = SettingsLocations.usualFiles(directory);
      return SettingsLocations.at(usual, locations.named()).equals(locations);
    } catch (SettingsException unreadable) {
      return false;
    }
  }

  /** One line for each place where settings seem to have been put in vain. */
  public List<String> warnings() {
    return new UnreadSettings(directory, environment, locations).warnings();
  }

  /** A key as the environment can spell it: lower-case words with dots between them. */
  static String words(String key) {
    return key.toLowerCase(Locale.ROOT).replace('_', '.').replace('-', '.');
  }

  /** The items of a comma-separated list. */
  static List<String> split(String list) {
    Stream<String> items = Stream.of(list.split(",", -1)).map(String::strip);
    return items.filter(item -> !item.isEmpty()).distinct().toList();
  }

  /** Every {@code skim.} key and {@code SKIM_} variable that is set, as it is spelled. */
  Set<String> keys() {
    return keys;
  }

  /** The value with expressions expanded and spaces stripped; empty if it is not set. */
  String get(String key) {
    return get(config, key);
  }

  private static String get(SmallRyeConfig config, String key) {
    ConfigValue value;
    try {
      value = config.getConfigValue(key);
    } catch (IllegalArgumentException | NoSuchElementException e) {
      throw new SettingsException(key, "its ${...} cannot be expanded: " + e.getMessage());
    }
    String raw = Expressions.withoutExpansion(() -> config.getConfigValue(key).getValue());
    if (value.getValue() == null && raw != null) {
      throw new SettingsException(
          key, "cannot resolve " + raw.strip() + "; set the variable, or give a ${NAME:default}");
    }
    String expanded = requireNonNullElse(value.getValue(), "").strip();
    // An empty variable would otherwise lift a restriction such as namespaces, unnoticed.
    if (expanded.isEmpty() && raw != null && !raw.isBlank() && !raw.contains(":}")) {
      throw new SettingsException(key, raw.strip() + " is empty; write ${NAME:} if that is meant");
    }
    return expanded;
  }

  <T> T parse(String key, Function<String, T> parser, T unset) {
    Optional<String> text = Optional.of(get(key)).filter(value -> !value.isEmpty());
    return SettingValues.parse(key, text, parser).orElse(unset);
  }

  /** The files' Quarkus settings, each with the value that prevails. */
  public Map<String, String> quarkusSettings() {
    return fileKeys.stream()
        .filter(key -> key.startsWith("quarkus."))
        .collect(Collectors.toMap(key -> key, this::get));
  }
}
