package dev.kubeskim.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Looks for settings that have no effect where they are, mostly in places that Quarkus's users
 * know. They are not refused, since such a file may be a spare or belong to another program.
 */
record UnreadSettings(
    Path directory, Map<String, String> environment, SettingsLocations locations) {
  private static final int MAX_BYTES_SEARCHED = 1 << 20;
  private static final Pattern SETTING = Pattern.compile("(?m)^[ \\t]*skim[.:]");
  private static final Pattern VARIABLE = Pattern.compile("(?m)^(?:export )?(SKIM_\\w+) *=");
  private static final String EXTENSIONS = ".{properties,yaml,yml}";

  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    for (SettingsFile file : locations.files()) {
      inspect(file, warnings);
    }
    for (Path file : neighbours()) {
      if (!isRead(file) && SETTING.matcher(beginning(file)).find()) {
        warnings.add(file + ": its skim settings are not read; add it to QUARKUS_CONFIG_LOCATIONS");
      }
    }
    Path dotEnv = directory.resolve(".env");
    VARIABLE
        .matcher(beginning(dotEnv))
        .results()
        .map(variable -> variable.group(1))
        .filter(variable -> !environment.containsKey(variable))
        .findFirst()
        .ifPresent(variable -> warnings.add(onlyAVariable(variable, dotEnv)));
    return warnings;
  }

  private void inspect(SettingsFile file, List<String> warnings) {
    Set<String> keys = file.values().keySet();
    boolean named = locations.named().contains(file.path());
    if (named && !keys.isEmpty() && keys.stream().noneMatch(this::hasAnEffect)) {
      warnings.add(file.path() + ": none of its keys begins with \"skim.\" or \"quarkus.\"");
    }
    for (String key : keys) {
      if (key.startsWith("SKIM_") && !isUsedAsAVariable(key)) {
        warnings.add(onlyAVariable(key, file.path()));
      } else if (named && SettingsLocations.isLocationsKey(key)) {
        warnings.add(key + ": it is not read from " + file.path() + ", which is itself a location");
      }
    }
  }

  private static String onlyAVariable(String key, Path file) {
    return key + ": it is not read from " + file + "; set it in the environment";
  }

  private boolean hasAnEffect(String key) {
    return key.startsWith("skim.") || key.startsWith("quarkus.") || isUsedAsAVariable(key);
  }

  private boolean isUsedAsAVariable(String key) {
    return Stream.concat(
            locations.files().stream().map(SettingsFile::values), Stream.of(environment))
        .flatMap(values -> values.values().stream())
        .anyMatch(value -> value.contains("${" + key + "}") || value.contains("${" + key + ":"));
  }

  /** The files of Quarkus's usual profile, and the others in a folder that is a location. */
  private Set<Path> neighbours() {
    Set<Path> found = new TreeSet<>();
    for (Path folder : List.of(directory, directory.resolve("config"))) {
      found.addAll(list(folder, "application-prod" + EXTENSIONS));
    }
    for (Path location : locations.named()) {
      if (Files.isDirectory(location)) {
        found.addAll(list(location, "*" + EXTENSIONS));
      } else {
        String name = location.getFileName().toString();
        found.add(location.resolveSibling(name.replaceFirst("(\\.\\w+)?$", "-prod$0")));
      }
    }
    return found;
  }

  private boolean isRead(Path file) {
    Path wanted = file.toAbsolutePath().normalize();
    return locations.files().stream()
        .anyMatch(read -> read.path().toAbsolutePath().normalize().equals(wanted));
  }

  private static List<Path> list(Path folder, String glob) {
    List<Path> files = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, glob)) {
      entries.forEach(files::add);
      return files;
    } catch (IOException unlistable) {
      return List.of();
    }
  }

  /** Empty if there is no such file to read. */
  private static String beginning(Path file) {
    if (!Files.isRegularFile(file)) {
      return "";
    }
    try (InputStream bytes = Files.newInputStream(file)) {
      return new String(bytes.readNBytes(MAX_BYTES_SEARCHED), ISO_8859_1);
    } catch (IOException unreadable) {
      return "";
    }
  }
}
