package dev.kubeskim.config;

import static java.util.Objects.requireNonNullElse;

import io.smallrye.config.ConfigValue;
import io.smallrye.config.EnvConfigSource;
import io.smallrye.config.Expressions;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import io.smallrye.config.SysPropConfigSource;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where settings come from. System properties override the environment, which overrides the files
 * of {@code QUARKUS_CONFIG_LOCATIONS}, which override {@code application.properties}. It needs no
 * Quarkus, so {@code check} and {@code rbac} read exactly what the service does.
 */
public final class SettingsSource {
  /**
   * A system property for the build, tests and {@code warm-up}, which must not see the user's
   * settings. It names a folder to read in place of the working directory and the environment.
   */
  public static final String ISOLATED_IN = "kubeskim.isolated-in";

  private static final String LOCATIONS = "QUARKUS_CONFIG_LOCATIONS";
  private static final String FILE = "application.properties";
  private static final int FILE_ORDINAL = 260;

  /** What the kubelet puts in the environment for a Service whose name begins with "skim". */
  private static final Pattern SERVICE_LINK =
      Pattern.compile("SKIM_(.*_)?(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT(_\\d+_.*)?)");

  private final SmallRyeConfig config;
  private final Set<String> fileKeys = new TreeSet<>();
  private final Set<String> keys = new LinkedHashSet<>();

  SettingsSource(Path directory, Map<String, String> environment) {
    SmallRyeConfigBuilder builder =
        new SmallRyeConfigBuilder()
            .addDefaultInterceptors()
            .withSources(new SysPropConfigSource(), new EnvConfigSource(environment, 300));
    List<Path> files = files(directory, environment.getOrDefault(LOCATIONS, ""));
    for (int i = 0; i < files.size(); i++) {
      Map<String, String> values = read(files.get(i));
      fileKeys.addAll(values.keySet());
      builder.withSources(
          new PropertiesConfigSource(values, files.get(i).toString(), FILE_ORDINAL + i));
    }
    config = builder.build();
    keys.addAll(fileKeys);
    keys.addAll(System.getProperties().stringPropertyNames());
    keys.addAll(new TreeSet<>(environment.keySet()));
    keys.removeIf(key -> !words(key).startsWith("skim.") || SERVICE_LINK.matcher(key).matches());
  }

  public static SettingsSource ofProcess() {
    String folder = System.getProperty(ISOLATED_IN, "");
    return new SettingsSource(Path.of(folder), folder.isEmpty() ? System.getenv() : Map.of());
  }

  private static List<Path> files(Path directory, String locations) {
    List<Path> files = new ArrayList<>();
    // The first is where Quarkus's users would put it.
    Stream.of(directory.resolve("config").resolve(FILE), directory.resolve(FILE))
        .filter(Files::exists)
        .forEach(files::add);
    for (String location : split(locations)) {
      Path path = directory.resolve(location.replaceFirst("^file:(//)?", ""));
      files.add(Files.isDirectory(path) ? path.resolve(FILE) : path);
    }
    return files;
  }

  private static Map<String, String> read(Path file) {
    Map<String, String> values = new HashMap<>();
    Properties properties =
        new Properties() {
          @Override
          public synchronized @Nullable Object put(Object key, Object value) {
            String earlier = values.put(key.toString(), value.toString());
            if (earlier != null && !earlier.strip().equals(value.toString().strip())) {
              throw new SettingsException(key.toString(), "set twice in " + file + "; keep one");
            }
            return null;
          }
        };
    try {
      properties.load(new StringReader(Files.readString(file).replace("\uFEFF", "")));
    } catch (NoSuchFileException e) {
      throw new SettingsException(LOCATIONS, file + " does not exist");
    } catch (IOException | IllegalArgumentException e) {
      throw new SettingsException(file.toString(), "cannot be read as UTF-8 properties: " + e);
    }
    for (String key : values.keySet()) {
      if (key.startsWith("%")) {
        throw new SettingsException(key, "kube-skim has no profiles; remove the prefix");
      }
      if ((key.contains("skim.") || key.contains(".resources."))
          && !key.startsWith("skim.")
          && !key.startsWith("quarkus.")) {
        throw new SettingsException(key, "unknown setting; ours begin with \"skim.\"");
      }
    }
    return values;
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
