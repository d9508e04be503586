package dev.kubeskim.config;

import static io.smallrye.config.ConfigMappings.ConfigClass.configClass;

import io.smallrye.config.ConfigValidationException;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
    for (String name : resourceNames(source.keys())) {
      for (String key : resourceKeys) {
        values.put(RESOURCES + '"' + name + "\"." + key, source.get(RESOURCES + name + "." + key));
      }
    }
    // A key with no value has its default. One key for each NAME stays, so that none is missed.
    values.entrySet().removeIf(e -> e.getValue().isEmpty() && !e.getKey().endsWith(".resource"));
    try {
      return new SmallRyeConfigBuilder()
          .withSources(new PropertiesConfigSource(values, "settings", 100))
          .withConverter(String.class, 200, text -> text.isBlank() ? null : text.strip())
          .withConverter(Boolean.class, 200, SettingValues::flag)
          .withConverter(Integer.class, 200, SettingValues::count)
          .withConverter(Long.class, 200, SettingValues::size)
          .withConverter(Duration.class, 200, SettingValues::time)
          .withConverter(Path.class, 200, text -> text.isBlank() ? null : Path.of(text.strip()))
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

  /** The NAMEs in use, each as it was first spelled. Any key that is not ours is refused. */
  private Collection<String> resourceNames(Set<String> keys) {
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
      String rest = spelled.substring(RESOURCES.length());
      String name =
          resourceKeys.stream()
              .map(setting -> "." + form.apply(setting))
              .filter(rest::endsWith)
              .map(suffix -> rest.substring(0, rest.length() - suffix.length()))
              .filter(NAME.asMatchPredicate())
              .findFirst()
              .orElseThrow(() -> unknown(key, "after skim.resources.NAME comes", resourceKeys));
      String first =
          names.putIfAbsent(SettingsSource.words(name), variable ? name.replace('.', '-') : name);
      if (!variable && first != null && !first.equals(name)) {
        throw new SettingsException(
            key, "its NAME is also spelled " + first + "; spell it one way");
      }
    }
    return names.values();
  }

  private static SettingsException unknown(String key, String mend, List<String> known) {
    return new SettingsException(
        key, "unknown setting; " + mend + " one of " + String.join(", ", known));
  }
}
