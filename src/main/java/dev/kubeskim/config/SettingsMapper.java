package dev.kubeskim.config;

import static io.smallrye.config.ConfigMappings.ConfigClass.configClass;
import static java.util.stream.Collectors.toSet;

import dev.kubeskim.meta.ObjectKey;
import io.smallrye.config.ConfigValidationException;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Fills in {@link SkimConfig}. SmallRye Config alone would pass over a misspelt variable, could not
 * tell where a NAME with dots or underscores ends, and would not name a mistake in one line.
 */
final class SettingsMapper {
  private static final String RESOURCES = "skim.resources.";
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]*");
  private static final Pattern CONVERSION_PROBLEM =
      Pattern.compile("(?s).*? config property (\\S+) .*whilst being converted (.*)");

  private final List<String> globalKeys = new ArrayList<>();
  private final List<String> resourceKeys = new ArrayList<>();

  SettingsMapper() {
    for (String key : new TreeSet<>(configClass(SkimConfig.class).getProperties().keySet())) {
      if (key.startsWith(RESOURCES)) {
        resourceKeys.add(key.substring(key.lastIndexOf('.') + 1));
      } else if (!key.endsWith("[*]")) {
        globalKeys.add(key);
      }
    }
  }

  SkimConfig map(SettingsSource source) {
    Map<String, String> values = new HashMap<>();
    globalKeys.forEach(key -> values.put(key, source.get(key)));
    Map<String, String> names = resourceNames(source.keys());
    for (String name : names.values()) {
      for (String key : resourceKeys) {
        String full = RESOURCES + name + "." + key;
        boolean isOwn =
            source.keys().contains(full)
                || readings(SettingsSource.words(name + "." + key), SettingsSource::words)
                    .filter(names::containsKey)
                    .findFirst()
                    .equals(Optional.of(SettingsSource.words(name)));
        values.put(RESOURCES + '"' + name + "\"." + key, isOwn ? source.get(full) : "");
      }
    }
    // A key with no value has its default. One key for each NAME stays, so that none is missed.
    values.entrySet().removeIf(e -> e.getValue().isEmpty() && !e.getKey().endsWith(".resource"));
    try {
      return new SmallRyeConfigBuilder()
          .withSources(new PropertiesConfigSource(values, "settings", 100))
          .withConverter(String.class, 200, text -> text.isBlank() ? null : text.strip())
          .withConverter(Boolean.class, 200, SettingValues::flag)
          .withConverter(Forwarding.class, 200, SettingValues::forwarding)
          .withConverter(Integer.class, 200, SettingValues::count)
          .withConverter(Long.class, 200, SettingValues::size)
          .withConverter(Duration.class, 200, SettingValues::time)
          .withConverter(Path.class, 200, text -> text.isBlank() ? null : Path.of(text.strip()))
          .withConverter(
              ObjectKey.class, 200, text -> text.isBlank() ? null : SettingValues.key(text.strip()))
          .withMapping(SkimConfig.class)
          .build()
          .getConfigMapping(SkimConfig.class);
    } catch (ConfigValidationException e) {
      Matcher problem = CONVERSION_PROBLEM.matcher(e.getProblem(0).getMessage());
      throw problem.matches()
          ? new SettingsException(problem.group(1).replace("\"", ""), problem.group(2))
          : e;
    }
  }

  /**
   * The NAMEs that may stand before a setting, longest first. In the environment, {@code
   * A_OPTIONAL_NAMESPACES} is of the entry {@code a-optional} if there is one, and else of {@code
   * a}.
   */
  private Stream<String> readings(String nameAndSetting, UnaryOperator<String> form) {
    return resourceKeys.stream()
        .map(setting -> "." + form.apply(setting))
        .filter(nameAndSetting::endsWith)
        .map(suffix -> nameAndSetting.substring(0, nameAndSetting.length() - suffix.length()))
        .filter(NAME.asMatchPredicate())
        .sorted(Comparator.comparingInt(String::length).reversed());
  }

  /** The NAMEs in use as first spelled, by their words. Any key that is not ours is refused. */
  private Map<String, String> resourceNames(Set<String> keys) {
    Set<String> inWords = keys.stream().map(SettingsSource::words).collect(toSet());
    Map<String, String> names = new HashMap<>();
    for (String key : keys) {
      boolean variable = !key.contains(".");
      UnaryOperator<String> form = variable ? SettingsSource::words : UnaryOperator.identity();
      String spelled = form.apply(key);
      if (globalKeys.stream().map(form).anyMatch(spelled::equals)) {
        continue;
      }
      if (!spelled.startsWith(RESOURCES)) {
        throw unknown(key, "use skim.resources.NAME.* or", globalKeys);
      }
      String name =
          readings(spelled.substring(RESOURCES.length()), form)
              .reduce(
                  (longer, shorter) ->
                      inWords.contains(RESOURCES + longer + ".resource") ? longer : shorter)
              .orElseThrow(() -> unknown(key, "after skim.resources.NAME comes", resourceKeys));
      String first =
          names.putIfAbsent(SettingsSource.words(name), variable ? name.replace('.', '-') : name);
      if (!variable && first != null && !first.equals(name)) {
        throw new SettingsException(
            key, "its NAME is also spelled " + first + "; spell it one way");
      }
    }
    return names;
  }

  private static SettingsException unknown(String key, String mend, List<String> known) {
    return new SettingsException(
        key, "unknown setting; " + mend + " one of " + String.join(", ", known));
  }
}
