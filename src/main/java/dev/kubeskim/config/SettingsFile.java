package dev.kubeskim.config;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The keys and values in one file, which are held to the same rules in every format. */
record SettingsFile(Path path, Map<String, String> values) {
  /** JSON is YAML too. A file with any other name has properties. */
  private static final Pattern YAML_NAME = Pattern.compile("(?i).*\\.(yaml|yml|json)");

  /** What the first lines of YAML or JSON give when they are read as properties. */
  private static final Pattern YAML_ROOT = Pattern.compile("\\{?\"?(skim|quarkus)\"?");

  /** {@code named} is whether a setting named the file, so that it is surely meant for us. */
  static SettingsFile read(Path path, boolean named) {
    Map<String, String> values = new LinkedHashMap<>();
    BiConsumer<String, String> add =
        (key, value) -> {
          checkKey(key);
          String earlier = values.put(key, value);
          if (earlier != null && !earlier.strip().equals(value.strip())) {
            throw new SettingsException(key, "set twice in " + path + "; keep one");
          }
        };
    boolean isYaml = YAML_NAME.matcher(path.toString()).matches();
    try {
      String text = Files.readString(path).replace("\uFEFF", "");
      if (isYaml) {
        new YamlSettings(path, add).read(text, named);
      } else {
        readProperties(path, text, add);
      }
    } catch (IOException | IllegalArgumentException e) {
      String format = isYaml ? "YAML" : "properties";
      throw new SettingsException(path.toString(), "cannot be read as UTF-8 " + format + ": " + e);
    }
    return new SettingsFile(path, values);
  }

  private static void readProperties(Path path, String text, BiConsumer<String, String> add)
      throws IOException {
    new Properties() {
      @Override
      public synchronized @Nullable Object put(Object key, Object value) {
        // With a plain value it is a variable, for a ${...} to use.
        if (YAML_ROOT.matcher(key.toString()).matches()
            && value.toString().matches("(?s)([{#&].*)?")) {
          throw new SettingsException(
              path.toString(), "it looks like YAML; give it a name that ends in .yaml");
        }
        add.accept(key.toString(), value.toString());
        return null;
      }
    }.load(new StringReader(text));
  }

  private static void checkKey(String key) {
    if (key.startsWith("%")) {
      throw new SettingsException(key, "kube-skim has no profiles; remove the prefix");
    }
    if ((key.contains("skim.") || key.contains(".resources."))
        && !key.startsWith("skim.")
        && !key.startsWith("quarkus.")) {
      throw new SettingsException(key, "unknown setting; ours begin with \"skim.\"");
    }
  }
}
