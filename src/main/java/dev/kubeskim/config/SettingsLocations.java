package dev.kubeskim.config;

import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Which files are read.
 *
 * @param files each overrides those before it
 * @param named the files and folders that a setting names
 */
record SettingsLocations(List<SettingsFile> files, List<Path> named) {
  private static final String VARIABLE = "QUARKUS_CONFIG_LOCATIONS";

  /** Quarkus takes the first of these that is set. */
  private static final List<String> KEYS =
      List.of("quarkus.config.locations", "smallrye.config.locations");

  private static final List<String> FILE_NAMES =
      List.of("application.properties", "application.yml", "application.yaml");

  /** Those that need no naming. The first folder is where Quarkus's users would put them. */
  static List<SettingsFile> usualFiles(Path directory) {
    return Stream.concat(filesIn(directory.resolve("config")), filesIn(directory))
        .map(path -> SettingsFile.read(path, false))
        .toList();
  }

  /** {@code setting} gives a key's value in the process and the usual files. */
  static SettingsLocations of(
      Path directory, List<SettingsFile> usual, UnaryOperator<String> setting) {
    String list = KEYS.stream().map(setting).filter(set -> !set.isEmpty()).findFirst().orElse("");
    List<Path> named =
        SettingsSource.split(list).stream()
            .map(location -> directory.resolve(location.replaceFirst("^file:(//)?", "")))
            .toList();
    return at(usual, named);
  }

  static SettingsLocations at(List<SettingsFile> usual, List<Path> named) {
    List<SettingsFile> files = new ArrayList<>(usual);
    for (Path location : named) {
      for (Path path : filesAt(location)) {
        files.add(SettingsFile.read(path, path.equals(location)));
      }
    }
    return new SettingsLocations(List.copyOf(files), named);
  }

  static boolean isLocationsKey(String key) {
    return KEYS.contains(key);
  }

  private static List<Path> filesAt(Path location) {
    if (!Files.exists(location)) {
      throw new SettingsException(VARIABLE, location + " does not exist");
    }
    List<Path> files = Files.isDirectory(location) ? filesIn(location).toList() : List.of(location);
    if (files.isEmpty()) {
      throw new SettingsException(
          VARIABLE, location + " has none of " + String.join(", ", FILE_NAMES) + "; name a file");
    }
    return files;
  }

  /** A broken link counts, so that it is refused and not taken for no settings. */
  private static Stream<Path> filesIn(Path folder) {
    return FILE_NAMES.stream()
        .map(folder::resolve)
        .filter(path -> Files.exists(path, LinkOption.NOFOLLOW_LINKS));
  }
}
