package dev.kubeskim.config;

import static io.smallrye.config.ConfigMappings.ConfigClass.configClass;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Finds the changed settings that only a start reads. */
final class RestartKeys {
  private RestartKeys() {}

  static List<String> between(SettingsSource before, SettingsSource after) {
    Map<String, String> defaults = new TreeMap<>();
    configClass(SkimConfig.class)
        .getProperties()
        .forEach((key, value) -> defaults.put(key, Objects.toString(value, "")));
    defaults.keySet().removeIf(key -> key.startsWith("skim.resources.") || key.endsWith("[*]"));
    defaults.remove("skim.limits.resources");
    before.quarkusSettings().keySet().forEach(key -> defaults.put(key, ""));
    after.quarkusSettings().keySet().forEach(key -> defaults.put(key, ""));
    defaults.keySet().removeIf(SettingsLocations::isLocationsKey);
    return defaults.entrySet().stream()
        .filter(setting -> !valueIn(before, setting).equals(valueIn(after, setting)))
        .map(setting -> setting.getKey().replaceAll("\\p{Cntrl}", " "))
        .toList();
  }

  private static String valueIn(SettingsSource source, Map.Entry<String, String> withDefault) {
    String value = source.get(withDefault.getKey());
    return value.isEmpty() ? withDefault.getValue() : value;
  }
}
