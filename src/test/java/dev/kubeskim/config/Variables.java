package dev.kubeskim.config;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Settings for the tests of other packages. */
public final class Variables {
  private Variables() {}

  /** What a process with this working directory and this environment would read. */
  public static Settings read(Path folder, Map<String, String> environment) {
    return SettingsReader.read(new SettingsSource(folder, environment));
  }

  /** From lines such as {@code a.resource=pods;a.keep=spec}, for an empty folder. */
  public static Settings ofEntries(Path folder, String lines) {
    Map<String, String> environment = new HashMap<>();
    for (String line : lines.split(";", -1)) {
      String[] parts = line.split("=", 2);
      String key = parts[0].startsWith("skim.") ? parts[0] : "skim.resources." + parts[0];
      environment.put(key.replaceAll("[.-]", "_").toUpperCase(Locale.ROOT), parts[1]);
    }
    return read(folder, environment);
  }
}
