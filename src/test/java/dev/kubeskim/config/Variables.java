package dev.kubeskim.config;

import java.nio.file.Path;
import java.util.Map;

/** Settings for the tests of other packages. */
public final class Variables {
  private Variables() {}

  /** What a process with this working directory and this environment would read. */
  public static Settings read(Path folder, Map<String, String> environment) {
    return SettingsReader.read(new SettingsSource(folder, environment));
  }
}
